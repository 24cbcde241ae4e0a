package main

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/hack/nexmark/internal/events"
)

const (
	kafkaVersion = "4.4.0"
	// brokerPatience bounds the start of a broker.
	brokerPatience = 5 * time.Minute
)

//go:embed kafka.properties
var brokerSettings string

// A broker is one process of Apache Kafka on loopback. It starts with its first topic.
type broker struct {
	folder, address string
	cmd             *exec.Cmd
}

func (b *broker) start(ctx context.Context) error {
	fetch := command(ctx, "hack/kafka.sh", kafkaVersion)
	fetch.Stderr = os.Stderr
	jars, err := fetch.Output()
	if err != nil {
		return fmt.Errorf("fetch Kafka: %w", err)
	}
	settings, err := b.writeSettings()
	if err != nil {
		return err
	}
	java := func(args ...string) *exec.Cmd {
		// The quick compiler alone is done before any measurement, and leaves the cores to the engines.
		options := []string{
			"-Xms1g", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
			"-cp", strings.TrimSpace(string(jars)) + "/*",
		}
		cmd := exec.CommandContext(ctx, "java", append(options, args...)...)
		cmd.Stderr = os.Stderr
		return cmd
	}
	if err := java("kafka.tools.StorageTool", "format", "-t", "d2Vpci10ZXN0LWthZmthIQ", "-c", settings).Run(); err != nil {
		return fmt.Errorf("format Kafka's folder: %w", err)
	}
	cmd := java("kafka.Kafka", settings)
	if err := cmd.Start(); err != nil {
		return err
	}
	b.cmd = cmd
	return b.awaitAnswer(ctx)
}

func (b *broker) writeSettings() (path string, err error) {
	b.folder, err = os.MkdirTemp("", "nexmark-kafka-")
	if err != nil {
		return "", err
	}
	variables := map[string]string{"FOLDER": b.folder}
	for _, name := range []string{"BROKER", "CONTROLLER"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		defer listener.Close()
		variables[name] = listener.Addr().String()
	}
	b.address, path = variables["BROKER"], filepath.Join(b.folder, "server.properties")
	settings := os.Expand(brokerSettings, func(name string) string { return variables[name] })
	return path, os.WriteFile(path, []byte(settings), 0o600)
}

func (b *broker) awaitAnswer(ctx context.Context) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, brokerPatience)
	defer cancel()
	for ; client.Ping(ctx) != nil; time.Sleep(200 * time.Millisecond) {
		if ctx.Err() != nil {
			return fmt.Errorf("no answer from Kafka: %w", ctx.Err())
		}
	}
	return nil
}

func (b *broker) stop() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill() // it fails only for a process that has ended
		_ = b.cmd.Wait()
	}
	os.RemoveAll(b.folder)
}

// client sends without compression, as Kafka's own producer does by default.
func (b *broker) client(opts ...kgo.Opt) (*kgo.Client, error) {
	common := []kgo.Opt{
		kgo.SeedBrokers(b.address), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.MetadataMinAge(100 * time.Millisecond),
	}
	return kgo.NewClient(append(common, opts...)...)
}

// create makes a topic of one partition, so that all engines see its events in one order.
func (b *broker) create(ctx context.Context, topic string) error {
	if b.cmd == nil {
		if err := b.start(ctx); err != nil {
			return err
		}
	}
	client, err := b.client()
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(ctx, 1, 1, nil, topic)
	return err
}

// fill makes a topic that holds a stream's events, in the format json or avro.
func (b *broker) fill(ctx context.Context, topic, format string, stream events.Stream) error {
	if err := b.create(ctx, topic); err != nil {
		return err
	}
	client, err := b.client(kgo.DefaultProduceTopic(topic))
	if err != nil {
		return err
	}
	defer client.Close()
	encode := events.Event.JSON
	if format == "avro" {
		encode = events.Event.Avro
	}
	var fault atomic.Pointer[error]
	sent := func(_ *kgo.Record, err error) {
		if err != nil {
			fault.Store(&err)
		}
	}
	for event := range stream.All() {
		client.Produce(ctx, kgo.SliceRecord(encode(event)), sent)
	}
	if err := client.Flush(ctx); err != nil || fault.Load() == nil {
		return err
	}
	return *fault.Load()
}

// table returns the options of a table on a topic.
func (b *broker) table(topic, format string) string {
	const options = "'connector' = 'kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s', 'format' = '%s'"
	return fmt.Sprintf(options, topic, b.address, format)
}

// source returns those of one that reads it from its start.
func (b *broker) source(topic, format string) string {
	return b.table(topic, format) + ", 'scan.startup.mode' = 'earliest-offset'"
}
