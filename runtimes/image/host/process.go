package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	socketPath    = "/tmp/.sless.sock"
	longestOutput = 2000
	// A process that the runtime left behind may hold its output open.
	outputPatience = 200 * time.Millisecond
)

// The marks by which an adapter ties output to calls. src/languages/adapter.ts has the format.
var marks = regexp.MustCompile(`\x1e\[[^\]]*\][ \n]?`)

type loadOrder struct {
	Path       string            `json:"path"`
	Entrypoint string            `json:"entrypoint"`
	Env        map[string]string `json:"env"`
}

type loadError struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// A process is one runtime server. It takes calls on a socket, and its order on descriptor 3.
type process struct {
	pid       int
	control   *os.File
	transport *http.Transport
	errors    tail
	// What its adapter answered to the probe.
	report json.RawMessage
	// Set once it has been signalled or has ended.
	isLeaving atomic.Bool
	ended     chan struct{}
	status    syscall.WaitStatus
}

func startProcess(command []string) *process {
	os.Remove(socketPath)
	pair := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))
	ownEnd, otherEnd := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer otherEnd.Close()
	reader, writer, err := os.Pipe()
	must(reader, err)
	defer writer.Close()

	child := exec.Command(command[0], append(command[1:], socketPath)...)
	child.Env = append(os.Environ(), "SLESS_PRIVATE_HOST=1")
	child.Stdout, child.Stderr, child.ExtraFiles = os.Stdout, writer, []*os.File{otherEnd}
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(child, child.Start())

	p := &process{pid: child.Process.Pid, control: ownEnd, ended: make(chan struct{})}
	child.Process.Release()
	p.transport = &http.Transport{
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socketPath) },
		DisableCompression: true,
		// A transport repeats a GET whose reused connection broke, which could run a handler twice.
		DisableKeepAlives: true,
	}
	go p.watch(reader)
	return p
}

func (p *process) watch(stderr *os.File) {
	copied := make(chan struct{})
	go func() {
		io.Copy(io.MultiWriter(&p.errors, os.Stderr), stderr)
		stderr.Close()
		close(copied)
	}()
	// The first process of a container also collects the orphans.
	for {
		if pid, _ := syscall.Wait4(-1, &p.status, 0, nil); pid == p.pid {
			break
		}
	}
	wasSignalled := p.isLeaving.Swap(true)
	syscall.Kill(-p.pid, syscall.SIGKILL)
	select {
	case <-copied:
	case <-time.After(outputPatience):
	}
	// The kernel kills for lack of memory, and Kubernetes tells of that only when the container ends.
	if !wasSignalled && p.status.Signal() == syscall.SIGKILL {
		os.Exit(128 + int(syscall.SIGKILL))
	}
	p.control.Close()
	close(p.ended)
}

func (p *process) signal(signal syscall.Signal) {
	select {
	case <-p.ended:
	default:
		p.isLeaving.Store(true)
		syscall.Kill(-p.pid, signal)
	}
}

// load has the server load the adapter, and asks that how the code has fared.
func (p *process) load(order loadOrder, probeKey string) *loadError {
	json.NewEncoder(p.control).Encode(order)
	var said struct{ Event, Message string }
	for reports := json.NewDecoder(p.control); said.Event != "loaded"; {
		if err := reports.Decode(&said); err != nil {
			return p.notLoaded(err)
		}
		if said.Event == "failed" {
			return &loadError{Kind: "entrypoint", Message: said.Message}
		}
	}

	probe, _ := http.NewRequest(http.MethodGet, "http://localhost/", nil)
	probe.Header.Set("X-Sless-Probe", probeKey)
	answer, err := p.transport.RoundTrip(probe)
	if err != nil {
		return p.notLoaded(err)
	}
	defer answer.Body.Close()
	var found struct{ Error *loadError }
	if err := json.NewDecoder(answer.Body).Decode(&p.report); err != nil {
		return p.notLoaded(err)
	}
	json.Unmarshal(p.report, &found)
	return found.Error
}

func (p *process) notLoaded(err error) *loadError {
	select {
	case <-p.ended:
		return &loadError{Kind: "exception", Message: p.explainExit("The code could not be loaded")}
	case <-time.After(exitNotice):
		return &loadError{Kind: "exception", Message: strings.TrimSpace(fmt.Sprintf("%v\n%s", err, &p.errors))}
	}
}

func (p *process) explainExit(summary string) string {
	exit := fmt.Sprintf("exit code %d", p.status.ExitStatus())
	if p.status.Signaled() {
		exit = fmt.Sprintf("signal %d", p.status.Signal())
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s).\n%s", summary, exit, &p.errors))
}

// A tail keeps the end of what is written to it.
type tail struct {
	lock  sync.Mutex
	bytes []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.bytes = append(t.bytes, more...)
	t.bytes = t.bytes[max(len(t.bytes)-longestOutput, 0):]
	return len(more), nil
}

func (t *tail) String() string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return strings.ToValidUTF8(string(marks.ReplaceAll(t.bytes, nil)), "")
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
