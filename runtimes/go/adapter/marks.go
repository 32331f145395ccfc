package adapter

// This file marks each line that a call prints with the call's id. src/languages/adapter.ts has the format.

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// An unfinished line is held no longer than this. The log keeps less of it.
const longestHeld = 65536

// Nor for longer than this, since it may be the last that a call prints before it hangs.
const heldTime = 800 * time.Millisecond

var (
	usableID = regexp.MustCompile(`^[!-\\^-~]+$`)
	// These are nil unless output is marked.
	markedFiles map[*os.File]string
	// Each call's output, by the goroutine of its handler. Another goroutine may be a worker for any call.
	outputs sync.Map
)

type callOutput struct {
	id         string
	lock       sync.Mutex
	unfinished map[*os.File][]byte
	timer      *time.Timer
}

func markOutput() {
	tag := fmt.Sprintf("\x1e[v%d/%s", settings.Number, settings.Version)
	fmt.Println(tag + "]")
	markedFiles = map[*os.File]string{os.Stdout: tag + " out", os.Stderr: tag + " err"}
	interceptFileWrites()
}

// methodTable is what an interface value points to, as the runtime has laid it out since Go 1.10.
type methodTable struct {
	interfaceType, concreteType uintptr
	hash                        uint32
	first                       uintptr
}

// interceptFileWrites replaces the method that is called when a file is used as an io.Writer, as fmt, log and slog use it.
// os.Stdout is no interface that could be swapped, and a pipe in its place would not show which goroutine wrote.
// If the table is not as expected, it is left alone, and lines have no ids.
func interceptFileWrites() {
	var writer io.Writer = os.Stdout
	table := *(**methodTable)(unsafe.Pointer(&writer))
	if table.first != reflect.ValueOf((*os.File).Write).Pointer() {
		return
	}
	address := uintptr(unsafe.Pointer(&table.first))
	page := address &^ uintptr(os.Getpagesize()-1)
	const writable = syscall.PROT_READ | syscall.PROT_WRITE
	if _, _, failure := syscall.Syscall(syscall.SYS_MPROTECT, page, uintptr(os.Getpagesize()), writable); failure == 0 {
		atomic.StoreUintptr(&table.first, reflect.ValueOf(writeFile).Pointer())
	}
}

func writeFile(file *os.File, text []byte) (int, error) {
	if markedFiles[file] != "" {
		if output, ok := outputs.Load(goroutine()); ok {
			return len(text), output.(*callOutput).write(file, text)
		}
	}
	return file.Write(text)
}

// goroutine gives the number in "goroutine 7 [running]:".
func goroutine() string {
	var stack [32]byte
	words := bytes.SplitN(stack[:runtime.Stack(stack[:], false)], []byte(" "), 3)
	return string(words[1])
}

// beginOutput gives this goroutine's lines to a call, until end is called.
func beginOutput(id string) (output *callOutput, end func()) {
	if markedFiles == nil {
		return nil, func() {}
	}
	if len(id) > 200 || !usableID.MatchString(id) {
		id = "-"
	}
	output, owner := &callOutput{id: id}, goroutine()
	outputs.Store(owner, output)
	return output, func() {
		output.finishLines()
		outputs.Delete(owner)
	}
}

func (output *callOutput) write(file *os.File, text []byte) error {
	output.lock.Lock()
	defer output.lock.Unlock()
	lines := bytes.Split(append(output.unfinished[file], text...), []byte("\n"))
	delete(output.unfinished, file)
	if rest := lines[len(lines)-1]; len(rest) <= longestHeld {
		lines = lines[:len(lines)-1]
		output.hold(file, rest)
	}
	return output.writeLines(file, lines...)
}

// Passed on at once, an unfinished line would run into that of another call.
func (output *callOutput) hold(file *os.File, rest []byte) {
	if len(rest) == 0 {
		return
	}
	if output.unfinished == nil {
		output.unfinished = map[*os.File][]byte{}
	}
	output.unfinished[file] = rest
	if output.timer == nil {
		output.timer = time.AfterFunc(heldTime, output.finishLines)
	}
}

func (output *callOutput) finishLines() {
	if output == nil {
		return
	}
	output.lock.Lock()
	defer output.lock.Unlock()
	for file, rest := range output.unfinished {
		output.writeLines(file, rest)
	}
	output.unfinished = nil
	if output.timer != nil {
		output.timer.Stop()
		output.timer = nil
	}
}

func (output *callOutput) writeLines(file *os.File, lines ...[]byte) error {
	if len(lines) == 0 {
		return nil
	}
	var marked bytes.Buffer
	for _, line := range lines {
		fmt.Fprintf(&marked, "%s %s] %s\n", markedFiles[file], output.id, line)
	}
	_, err := file.Write(marked.Bytes())
	return err
}
