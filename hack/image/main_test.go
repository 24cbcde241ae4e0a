package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/weirstream/weir/internal/testenv"
)

// program returns the least that passes for an arm64 program with one segment.
func program(t *testing.T, segment elf.ProgType) []byte {
	header := elf.Header64{Machine: uint16(elf.EM_AARCH64), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	var out bytes.Buffer
	testenv.Check(t, binary.Write(&out, binary.LittleEndian, header))
	testenv.Check(t, binary.Write(&out, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
	return out.Bytes()
}

func pack(t *testing.T, content []byte) (string, error) {
	dir := t.TempDir()
	in, out := filepath.Join(dir, "job"), filepath.Join(dir, "image.tar")
	testenv.Check(t, os.WriteFile(in, content, 0o600))
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "helper"), []byte("help"), 0o600))
	return out, run(in, "/job", filepath.Join(dir, "helper"), "localhost/job:dev", out)
}

func TestImageRunsTheBinaryAsNonRoot(t *testing.T) {
	job := program(t, elf.PT_LOAD)
	out, err := pack(t, job)
	testenv.Check(t, err)
	tag, err := name.NewTag("localhost/job:dev")
	testenv.Check(t, err)
	image, err := tarball.ImageFromPath(out, &tag)
	testenv.Check(t, err)
	config, err := image.ConfigFile()
	testenv.Check(t, err)
	if config.Architecture != "arm64" || config.Config.User != "65532:65532" || !slices.Equal(config.Config.Entrypoint, []string{"/job"}) {
		t.Errorf("config = %+v", config)
	}
	modes, contents := map[string]int64{}, map[string][]byte{}
	for files := tar.NewReader(mutate.Extract(image)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		testenv.Check(t, err)
		modes[header.Name] = header.Mode
		contents[header.Name], err = io.ReadAll(files)
		testenv.Check(t, err)
	}
	if modes["tmp"] != 0o1777 || modes["job"] != 0o755 || !bytes.Equal(contents["job"], job) || modes["helper"] != 0o755 || string(contents["helper"]) != "help" {
		t.Errorf("files = %v", modes)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(contents["etc/ssl/certs/ca-certificates.crt"]) {
		t.Error("the image has no CA certificates")
	}
}

func TestOnlyStaticLinuxProgramsArePacked(t *testing.T) {
	for want, content := range map[string][]byte{"shared libraries": program(t, elf.PT_INTERP), "not a Linux program": []byte("#!/bin/sh")} {
		if _, err := pack(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
