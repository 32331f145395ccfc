// The server of the base images for Go, PHP, Ruby and Perl. It keeps the contract in src/backends/pods/contract.ts,
// and passes calls to the same runtime servers as the local engine does.
//
//	host [-serial] [-code PATH] [-entrypoint NAME] COMMAND...
//	host -call HOST PORT
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	address        = ":8080"
	settingsFile   = "/secrets/function/version/sless.json"
	terminationLog = "/dev/termination-log"
	reportMark     = "\x1esless-loaded "
	// Gateways take a moment to learn that a pod is leaving.
	linger = 3 * time.Second
)

// settings are the part of the adapter's settings that the host reads.
type settings struct {
	ProbeKey string
	Function struct{ Namespace, Name string }
}

func main() {
	log.SetFlags(0)
	isCaller := flag.Bool("call", false, "make a run's call of the server at this host and port")
	isSerial := flag.Bool("serial", false, "the runtime takes one call at a time")
	code := flag.String("code", "", "the path that the runtime loads")
	entrypoint := flag.String("entrypoint", "", "the adapter's handler")
	flag.Parse()

	event, isRun := takeVariable("SLESS_EVENT")
	if *isCaller {
		fmt.Print(callOnce(net.JoinHostPort(flag.Arg(0), flag.Arg(1)), event))
		return
	}
	_, reportsLoad := takeVariable("SLESS_REPORT_LOAD")
	timeout, _ := takeVariable("SLESS_TIMEOUT_SEC")
	seconds, _ := strconv.Atoi(timeout)
	own := readSettings()

	runtime := newRuntime(flag.Args(), loadOrder{*code, *entrypoint, map[string]string{}}, own.ProbeKey)
	loaded, failure := runtime.current()
	if failure != nil {
		text, _ := json.Marshal(failure)
		os.WriteFile(terminationLog, text, 0o644)
		os.Exit(1)
	}
	if reportsLoad {
		// The code may have left a line of its own unfinished.
		fmt.Printf("\n%s%s\n", reportMark, loaded.report)
	}

	server := &http.Server{Handler: newProxy(runtime, own, *isSerial, time.Duration(seconds)*time.Second)}
	if isRun {
		result := callOnce(serve(server, "127.0.0.1:0"), event)
		// The result must not land inside a line of the code's.
		runtime.stop()
		fmt.Print("\n" + result)
		return
	}
	told, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	serve(server, address)
	<-told.Done()
	time.Sleep(linger)
	server.Shutdown(context.Background())
	runtime.stop()
}

// takeVariable keeps a variable of the host's from the function.
func takeVariable(name string) (string, bool) {
	defer os.Unsetenv(name)
	return os.LookupEnv(name)
}

func readSettings() (own settings) {
	text, err := os.ReadFile(settingsFile)
	if err == nil {
		err = json.Unmarshal(text, &own)
	}
	if err != nil {
		log.Fatal(err)
	}
	return own
}

// serve returns the address at which the server now listens.
func serve(server *http.Server, address string) string {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	go server.Serve(listener)
	return listener.Addr().String()
}
