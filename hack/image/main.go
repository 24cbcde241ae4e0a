// Image packs one static Linux binary into a container image, without Docker.
//
//	go run ./hack/image -binary bin/job -tag localhost/job:dev -out bin/job-image.tar
//
// The image runs as user 65532, and holds Mozilla's CA certificates and an empty /tmp.
// The same binary always gives the same image.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func main() {
	binary := flag.String("binary", "", "the static Linux `file` to run")
	entrypoint := flag.String("entrypoint", "/weir", "its absolute `path` in the image")
	beside := flag.String("beside", "", "another program's `file`, to put in the entrypoint's folder")
	tag := flag.String("tag", "", "the image's `name`, such as localhost/job:dev")
	out := flag.String("out", "", "the `file` to write, for docker load, ctr images import or kind load image-archive")
	flag.Parse()
	if err := run(*binary, *entrypoint, *beside, *tag, *out); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(binaryFile, entrypoint, besideFile, tag, out string) error {
	lacksFlag := binaryFile == "" || tag == "" || out == ""
	if lacksFlag || !path.IsAbs(entrypoint) {
		return errors.New("give -binary, -tag and -out, and an absolute path if you give -entrypoint")
	}
	reference, err := name.NewTag(tag)
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(binaryFile)
	if err != nil {
		return err
	}
	arch, err := architecture(binary)
	if err != nil {
		return fmt.Errorf("%s %w; build it with CGO_ENABLED=0 GOOS=linux", binaryFile, err)
	}
	programs := []rootFile{{path.Clean(entrypoint), 0o755, binary}}
	if besideFile != "" {
		other, err := os.ReadFile(besideFile)
		if err != nil {
			return err
		}
		programs = append(programs, rootFile{path.Join(path.Dir(entrypoint), filepath.Base(besideFile)), 0o755, other})
	}
	files, err := rootFiles(programs)
	if err != nil {
		return err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil },
		tarball.WithCompressionLevel(gzip.BestSpeed), tarball.WithCompressedCaching)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{entrypoint}, User: "65532:65532", Env: []string{"PATH=" + path.Dir(entrypoint)}},
	})
	if err != nil {
		return err
	}
	image, err = mutate.AppendLayers(image, layer)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(out, reference, image)
}

func architecture(binary []byte) (string, error) {
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return "", errors.New("is not a Linux program")
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "", errors.New("needs shared libraries, which the image lacks")
	}
	arch, ok := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[file.Machine]
	if !ok {
		return "", fmt.Errorf("is for %s, and not for amd64 or arm64", file.Machine)
	}
	return arch, nil
}

type rootFile struct {
	name string
	mode int64
	data []byte
}

// rootFiles returns the image's one layer, as a tar archive.
func rootFiles(programs []rootFile) ([]byte, error) {
	var certificates []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // a PEM file cannot say that a root is only partly trusted
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, file := range append([]rootFile{
		{"etc/", 0o755, nil},
		{"etc/ssl/", 0o755, nil},
		{"etc/ssl/certs/", 0o755, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, certificates},
		{"tmp/", 0o1777, nil},
	}, programs...) {
		header := &tar.Header{Name: strings.TrimPrefix(file.name, "/"), Mode: file.mode, Size: int64(len(file.data))}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(file.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
