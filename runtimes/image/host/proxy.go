package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"syscall"
	"time"
)

const (
	callHeader   = "X-Sless-Call"
	thrownHeader = "X-Sless-Thrown"
	// A runtime server reports the cause of its own 500 in this header, in base64.
	failureHeader = "X-Sless-Runtime-Failure"
	// A dying process drops its connections a moment before its exit is known.
	exitNotice = time.Second
)

// A ReverseProxy drops these, but they are the gateway's.
var forwardingHeaders = []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"}

// The gateway records what goes wrong with a call, and the log is the function's.
var silent = log.New(io.Discard, "", 0)

type proxy struct {
	runtime  *runtime
	settings settings
	ownName  string
	timeout  time.Duration
	// Only a serial runtime has a slot. Calls of several gateways wait for it here, where they can still be dropped.
	slot chan struct{}
}

func newProxy(runtime *runtime, own settings, isSerial bool, timeout time.Duration) *proxy {
	p := &proxy{runtime: runtime, settings: own, ownName: os.Getenv("SLESS_FUNCTION"), timeout: timeout}
	if isSerial {
		p.slot = make(chan struct{}, 1)
	}
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Go would guess a type that the function did not give.
	w.Header()["Content-Type"] = nil
	switch called := r.Header.Get(callHeader); {
	case called == "" && r.RequestURI == "/health":
		io.WriteString(w, "ok")
	case called != p.ownName:
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusMisdirectedRequest)
	case p.slot != nil:
		p.callInTurn(w, r)
	default:
		http.NewResponseController(w).EnableFullDuplex()
		if process := p.processFor(w); process != nil {
			p.call(process, w, r)
		}
	}
}

func (p *proxy) callInTurn(w http.ResponseWriter, r *http.Request) {
	// These runtimes need a body's length, and a slow sender must not hold the slot.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	select {
	case p.slot <- struct{}{}:
		defer func() { <-p.slot }()
	case <-r.Context().Done():
		return
	}
	process := p.processFor(w)
	if process == nil || r.Context().Err() != nil {
		return
	}

	// The handler goes on after its caller has left, and only its answer tells when it is free.
	detached, cancel := context.WithCancel(context.Background())
	defer cancel()
	if p.timeout > 0 {
		// A single handler cannot be stopped, so its process is replaced.
		defer time.AfterFunc(p.timeout, func() { process.signal(syscall.SIGKILL) }).Stop()
	}
	p.call(process, w, r.WithContext(detached))
}

// processFor answers the call itself if the code no longer loads.
func (p *proxy) processFor(w http.ResponseWriter) *process {
	process, failure := p.runtime.current()
	if failure != nil {
		fail(w, "The function did not load: "+failure.Message)
	}
	return process
}

func (p *proxy) call(process *process, w http.ResponseWriter, r *http.Request) {
	(&httputil.ReverseProxy{
		Transport:      process.transport,
		Rewrite:        p.rewrite,
		ModifyResponse: translateFailure,
		ErrorLog:       silent,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			select {
			case <-process.ended:
				fail(w, process.explainExit("The function's process ended"))
			case <-time.After(exitNotice):
				panic(http.ErrAbortHandler)
			}
		},
	}).ServeHTTP(w, r)
}

// rewrite makes the request what Fission's router and the local engine send.
func (p *proxy) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", "localhost", r.In.URL.RawQuery
	r.Out.Host = "localhost"
	for _, name := range forwardingHeaders {
		if values, isSet := r.In.Header[name]; isSet {
			r.Out.Header[name] = values
		}
	}
	r.Out.Header.Del(callHeader)
	r.Out.Header.Set("X-Fission-Function-Namespace", p.settings.Function.Namespace)
	r.Out.Header.Set("X-Fission-Function-Name", p.settings.Function.Name)
}

func translateFailure(answer *http.Response) error {
	cause, _ := base64.StdEncoding.DecodeString(answer.Header.Get(failureHeader))
	answer.Header.Del(failureHeader)
	if len(cause) > 0 && answer.StatusCode == http.StatusInternalServerError {
		answer.Header.Set(thrownHeader, url.QueryEscape(string(cause)))
	}
	return nil
}

// fail tells the cause to the gateway, which keeps it from the caller.
func fail(w http.ResponseWriter, cause string) {
	w.Header().Set(thrownHeader, url.QueryEscape(cause))
	w.Header().Set("Content-Type", "text/plain")
	w.WriteHeader(http.StatusInternalServerError)
	io.WriteString(w, "Internal Server Error")
}
