// This file joins a function's package main, and makes it a program that the base image's host can run.
// Its imports have names that the function's own declarations cannot have taken.
package main

import (
	sless_log "log"
	sless_net "net"
	sless_http "net/http"
	sless_os "os"
)

// As on Fission the routes are the default ones, to which a function may add its own.
func main() {
	listener, err := sless_net.Listen("unix", sless_os.Args[1])
	if err != nil {
		sless_log.Fatal(err)
	}
	sless_http.HandleFunc("/healthz", func(sless_http.ResponseWriter, *sless_http.Request) {})
	sless_http.HandleFunc("/", SlessHandler)
	control := sless_os.NewFile(3, "control")
	control.WriteString(`{"event":"loaded"}` + "\n")
	control.Close()
	sless_log.Fatal(sless_http.Serve(listener, nil))
}
