// A generic process until its control pipe names a plugin, which it then serves for life.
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
	"path/filepath"
	"plugin"
	"sync/atomic"
	"syscall"
)

const controlDescriptor = 3

type loadOrder struct {
	Path       string
	Entrypoint string
	Env        map[string]string
}

func main() {
	syscall.CloseOnExec(controlDescriptor)
	control := os.NewFile(controlDescriptor, "control")
	report := func(event, message string) {
		json.NewEncoder(control).Encode(map[string]string{"event": event, "message": message})
	}

	var handler atomic.Pointer[http.HandlerFunc]
	listen(os.Args[1], &handler)
	report("ready", "")

	var order loadOrder
	if json.NewDecoder(control).Decode(&order) != nil {
		return
	}
	for name, value := range order.Env {
		os.Setenv(name, value)
	}
	if loaded, err := handlerIn(openPlugin(order.Path), order); err != nil {
		report("failed", err.Error())
	} else {
		handler.Store(&loaded)
		report("loaded", "")
	}
	io.Copy(io.Discard, control)
}

// As on Fission the routes are the default ones, to which a function may add its own.
func listen(socket string, handler *atomic.Pointer[http.HandlerFunc]) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/healthz", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if loaded := handler.Load(); loaded != nil {
			(*loaded)(w, r)
		}
	})
	go func() { log.Fatal(http.Serve(listener, nil)) }()
}

// A folder stands for its first file.
func openPlugin(path string) *plugin.Plugin {
	if entries, err := os.ReadDir(path); err == nil && len(entries) > 0 {
		path = filepath.Join(path, entries[0].Name())
	}
	code, err := plugin.Open(path)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%v\nGo code must be built by the Environment's builder, and again when Go is upgraded.\n", err)
		os.Exit(1)
	}
	return code
}

func handlerIn(code *plugin.Plugin, order loadOrder) (http.HandlerFunc, error) {
	name := order.Entrypoint
	// An Environment of version 1 has no entrypoints.
	if filepath.Base(order.Path) == "user" {
		name = "Handler"
	}
	symbol, err := code.Lookup(name)
	if err != nil {
		return nil, fmt.Errorf("package main exports no function or variable named %q", name)
	}
	switch handler := symbol.(type) {
	case func(http.ResponseWriter, *http.Request):
		return handler, nil
	case func(context.Context, http.ResponseWriter, *http.Request):
		return func(w http.ResponseWriter, r *http.Request) { handler(r.Context(), w, r) }, nil
	case *http.HandlerFunc:
		return *handler, nil
	case *http.Handler:
		return (*handler).ServeHTTP, nil
	}
	return nil, fmt.Errorf("it is a %T, not a func(http.ResponseWriter, *http.Request)", symbol)
}
