package jobyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirstream/weir/api/v1alpha1"
)

// Document is one StreamJob of a file, not yet checked.
type Document struct {
	file   string
	source []string
	node   *yaml.Node
}

// Line is where the job starts.
func (d Document) Line() int { return d.node.Line }

// Split finds the StreamJobs among a file's documents, and in the lists that `kubectl get` prints.
func Split(file string, data []byte) ([]Document, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a manifest", file, MaxBytes>>20)
	}
	var jobs []Document
	source, decoder := strings.Split(string(data), "\n"), yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return jobs, nil
		} else if err != nil {
			return nil, SyntaxError(file, string(data), err)
		}
		for _, object := range objectsOf(&document) {
			inWeirsGroup := strings.HasPrefix(fieldOf(object, "apiVersion").Value, v1alpha1.GroupVersion.Group+"/")
			switch kind := fieldOf(object, "kind").Value; {
			case kind == "StreamJob":
				jobs = append(jobs, Document{file: file, source: source, node: object})
			case inWeirsGroup && kind != "Savepoint":
				return nil, fmt.Errorf("%s:%d: Weir has no kind %q, so this is no document with `kind: StreamJob`", file, object.Line, kind)
			}
		}
	}
}

func objectsOf(document *yaml.Node) []*yaml.Node {
	if len(document.Content) == 1 && strings.HasSuffix(fieldOf(document.Content[0], "kind").Value, "List") {
		return fieldOf(document.Content[0], "items").Content
	}
	return document.Content
}

// fieldOf returns the value of a mapping's field, or an empty node.
func fieldOf(node *yaml.Node, name string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == name {
			return node.Content[i+1]
		}
	}
	return &yaml.Node{}
}
