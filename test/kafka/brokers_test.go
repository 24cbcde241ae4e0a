//go:build kafka

package kafka

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

var jars = flag.String("jars", "", "the folder of Kafka's jars, as hack/kafka.sh prints it")

// shared is the cluster of all tests.
var shared *servers

func TestMain(m *testing.M) {
	if flag.Parse(); *jars == "" {
		fmt.Println("these tests need -jars; run them with `make test-kafka`")
		os.Exit(2)
	}
	shared = &servers{}
	code := 1
	if err := shared.start(); err != nil {
		fmt.Println("cannot start Kafka:", err)
	} else {
		code = m.Run()
	}
	shared.stop()
	if code == 0 {
		_ = os.RemoveAll(shared.dir) // it is in the system's temporary folder
	} else {
		fmt.Println("the brokers' logs are in", shared.dir)
	}
	os.Exit(code)
}

// servers are the Java processes.
type servers struct {
	dir string
	// nodes has the controller, and then the brokers, so a node's index is its id.
	nodes    []*node
	identity *identity
	judge    judge
}

// A node is a broker or the controller.
type node struct {
	home string
	// addresses maps a listener's name to its address.
	addresses map[string]string
	process   *process
}

// A process is a child that does not outlive the tests.
type process struct {
	*exec.Cmd
	exited chan struct{}
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState tells
		close(p.exited)
	}()
	return p, nil
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // it fails only for a process that has ended
}

func (p *process) end(signal syscall.Signal) {
	p.signal(signal)
	<-p.exited
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// java starts quickly and stays small, since five of them share a machine that may have two cores.
func java(args ...string) *exec.Cmd {
	return exec.Command("java", slices.Concat([]string{
		"-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=file://" + filepath.Join(shared.dir, "jwks.json"),
		"-Djava.io.tmpdir=" + shared.dir, "-cp", filepath.Join(*jars, "*"),
	}, args)...)
}

// freeAddress keeps below the ports that the system hands to clients, so that none takes that of a broker which is down.
func freeAddress(port *int) string {
	for {
		*port++
		address := "127.0.0.1:" + strconv.Itoa(*port)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

func (s *servers) start() (err error) {
	if s.dir, err = os.MkdirTemp("", "weir-kafka-"); err != nil {
		return err
	}
	if s.identity, err = newIdentity(s.dir); err != nil {
		return err
	}
	port := 20_000 + os.Getpid()%500*20
	controller := freeAddress(&port)
	var group errgroup.Group
	for id, role := range []string{"controller", "broker", "broker", "broker"} {
		n := &node{home: filepath.Join(s.dir, strconv.Itoa(id)), addresses: map[string]string{"CONTROLLER": controller}}
		for _, listener := range []string{"OPEN", "LOGIN", "MUTUAL"} {
			n.addresses[listener] = freeAddress(&port)
		}
		s.nodes = append(s.nodes, n)
		group.Go(func() error {
			if err := n.format(id, role); err != nil {
				return err
			}
			return n.start()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.judge.start(s.addresses("OPEN")[0] + "," + s.addresses("OPEN")[1])
}

func (s *servers) stop() {
	for _, n := range s.nodes {
		if n.process != nil {
			n.process.end(syscall.SIGKILL)
		}
	}
	if s.judge.process != nil {
		s.judge.process.end(syscall.SIGKILL)
	}
}

func (s *servers) addresses(listener string) (addresses []string) {
	for _, n := range s.nodes[1:] {
		addresses = append(addresses, n.addresses[listener])
	}
	return addresses
}

func (n *node) settings() string { return filepath.Join(n.home, "server.properties") }

func (n *node) format(id int, role string) error {
	common, err1 := os.ReadFile("testdata/common.properties")
	own, err2 := os.ReadFile("testdata/" + role + ".properties")
	variables := map[string]string{"ID": strconv.Itoa(id), "HOME": n.home, "SHARED": shared.dir}
	settings := os.Expand(string(common)+string(own), func(name string) string { return variables[name] + n.addresses[name] })
	if err := errors.Join(err1, err2, os.Mkdir(n.home, 0o700), os.WriteFile(n.settings(), []byte(settings), 0o600)); err != nil {
		return err
	}
	out, err := java("kafka.tools.StorageTool", "format", "-t", "d2Vpci10ZXN0LWthZmthIQ", "-c", n.settings()).CombinedOutput()
	if err != nil {
		return fmt.Errorf("format node %d: %w\n%s", id, err, out)
	}
	return nil
}

func (n *node) start() error {
	log, err := os.OpenFile(filepath.Join(n.home, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := java("kafka.Kafka", n.settings())
	cmd.Stdout, cmd.Stderr = log, log
	n.process, err = startProcess(cmd)
	return err
}

// A judge is Kafka's own consumer, which shares no code with the connector.
type judge struct {
	mu      sync.Mutex
	process *process
	ask     io.Writer
	answers *bufio.Scanner
}

func (j *judge) start(brokers string) error {
	cmd := java("testdata/ReadCommitted.java", brokers)
	ask, err1 := cmd.StdinPipe()
	answers, err2 := cmd.StdoutPipe()
	log, err3 := os.Create(filepath.Join(shared.dir, "consumer.log"))
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	defer log.Close()
	cmd.Stderr, j.ask, j.answers = log, ask, bufio.NewScanner(answers)
	var err error
	j.process, err = startProcess(cmd)
	return err
}

// read returns a topic's committed values, sorted.
func (j *judge) read(topic string) (values []string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, err := fmt.Fprintln(j.ask, topic); err != nil {
		return nil, err
	}
	for j.answers.Scan() {
		if j.answers.Text() == "" {
			slices.Sort(values)
			return values, nil
		}
		values = append(values, j.answers.Text())
	}
	return nil, errors.Join(errors.New("the Java consumer has ended; see consumer.log"), j.answers.Err())
}
