// Package adapter stands between the runtime and the user's handler.
//
// Each of the user's packages is made to import it, so the variables and the working directory are set before
// any of them is initialised. It is compiled as part of the user's module, whose go.mod may ask for an old
// language version.
package adapter

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

const (
	settingsKey = "sless.json"
	probeHeader = "X-Sless-Probe"

	// The invoker proves itself with a key in this header, unless the host says that nobody else can reach it.
	invokerHeader       = "X-Sless-Invoker"
	privateHostVariable = "SLESS_PRIVATE_HOST"
	thrownHeader        = "X-Sless-Thrown"
	longestError        = 500

	// Fission's internal router strips CORS headers, so they cross it behind this prefix if the gateway sends this header.
	corsHeader      = "X-Sless-Cors"
	corsPrefix      = "X-Sless-Cors-"
	preflightHeader = "Access-Control-Request-Method"

	// Fission's router cuts off an answer that beats its last read of the request's body.
	routerPause = 2 * time.Millisecond
)

var (
	settings      = readSettings()
	isPrivateHost = os.Getenv(privateHostVariable) != ""
)

type adapterSettings struct {
	Format     int
	Version    string
	Entrypoint string
	Env        map[string]string
	ProbeKey   string
	Number     int
	InvokerKey string
}

type loadError struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

type probeAnswer struct {
	Version string     `json:"version"`
	Error   *loadError `json:"error,omitempty"`
}

func init() {
	os.Unsetenv(privateHostVariable)
	if settings.Env["SLESS_LOG_IDS"] != "off" {
		markOutput()
	}
	enterOwnFolder()
	for name, value := range settings.Env {
		if err := os.Setenv(name, value); err != nil {
			log.Printf("The variable %s could not be set: %v", name, err)
		}
	}
}

// Only the function's own Secrets are mounted, so any match is ours.
func readSettings() adapterSettings {
	secrets := os.Getenv("SLESS_SECRETS_DIR")
	if secrets == "" {
		secrets = "/secrets"
	}
	paths, _ := filepath.Glob(filepath.Join(secrets, "*", "*", settingsKey))
	for _, path := range paths {
		var found adapterSettings
		if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &found) == nil && found.Format == 1 {
			return found
		}
	}
	panic(fmt.Sprintf("No Secret under %s holds %s. Deploy the function again.", secrets, settingsKey))
}

// Wrap asks for the entrypoint at the first request, since it may be a variable that an init function sets.
func Wrap(entrypoint func() interface{}) http.HandlerFunc {
	var (
		once    sync.Once
		handler http.Handler
		failure *loadError
	)
	return func(w http.ResponseWriter, r *http.Request) {
		once.Do(func() { handler, failure = handlerOf(entrypoint()) })
		switch {
		case isProbe(r):
			w.Header().Set("Content-Type", "application/json")
			json.NewEncoder(w).Encode(probeAnswer{settings.Version, failure})
		case failure != nil:
			log.Printf("The function did not load: %s", failure.Message)
			failBarely(w, "")
		default:
			call(handler, &watchedWriter{ResponseWriter: w, wrapsCors: unwrapCors(r.Header)}, r)
		}
	}
}

func handlerOf(entrypoint interface{}) (http.Handler, *loadError) {
	switch handler := entrypoint.(type) {
	case func(http.ResponseWriter, *http.Request):
		return http.HandlerFunc(handler), nil
	case func(context.Context, http.ResponseWriter, *http.Request):
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(r.Context(), w, r) }), nil
	case http.Handler:
		return handler, nil
	}
	failure := &loadError{Kind: "entrypoint", Message: fmt.Sprintf(
		"%s is a %T. It must be a func(http.ResponseWriter, *http.Request), with or without a leading context, or an http.Handler.",
		settings.Entrypoint, entrypoint)}
	if value := reflect.ValueOf(entrypoint); value.Kind() == reflect.Func && !value.IsNil() {
		file, line := runtime.FuncForPC(value.Pointer()).FileLine(value.Pointer())
		failure.File, failure.Line = filepath.Base(file), line
	}
	return nil, failure
}

func isProbe(r *http.Request) bool {
	return isSameKey(r.Header.Get(probeHeader), settings.ProbeKey)
}

func isSameKey(offered, key string) bool {
	return offered != "" && subtle.ConstantTimeCompare([]byte(offered), []byte(key)) == 1
}

// mayTell says whether the invoker has proved itself, and so may be told what the caller must not be.
func mayTell(keys string) bool {
	for _, key := range strings.Split(keys, ",") {
		if isSameKey(key, settings.InvokerKey) {
			return true
		}
	}
	return isPrivateHost
}

// unwrapCors says whether the answer's CORS headers must be wrapped.
func unwrapCors(header http.Header) bool {
	if header.Get(corsHeader) == "" {
		return false
	}
	if method := header.Get(corsPrefix + preflightHeader); method != "" {
		header.Set(preflightHeader, method)
	}
	header.Del(corsPrefix + preflightHeader)
	header.Del(corsHeader)
	return true
}

func call(handler http.Handler, w *watchedWriter, r *http.Request) {
	keys := r.Header.Get(invokerHeader)
	r.Header.Del(invokerHeader)
	w.needsPause = !isPrivateHost && r.ContentLength != 0
	if isPrivateHost || keys != "" {
		var end func()
		w.output, end = beginOutput(r.Header.Get("X-Request-Id"))
		defer end()
	}
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if cause == http.ErrAbortHandler {
			panic(cause)
		}
		w.output.finishLines()
		log.Printf("panic: %v\n%s", cause, debug.Stack())
		// Only a broken connection can tell the caller that a begun answer is incomplete.
		if w.hasBegun {
			panic(http.ErrAbortHandler)
		}
		thrown := ""
		if mayTell(keys) {
			thrown = url.QueryEscape(fmt.Sprintf("%.*s", longestError, fmt.Sprintf("panic: %v", cause)))
		}
		failBarely(w, thrown)
	}()
	handler.ServeHTTP(w, r)
	// A handler that writes nothing has its headers sent after this.
	w.begin()
}

func failBarely(w http.ResponseWriter, thrown string) {
	for name := range w.Header() {
		delete(w.Header(), name)
	}
	if thrown != "" {
		w.Header().Set(thrownHeader, thrown)
	}
	w.WriteHeader(http.StatusInternalServerError)
	fmt.Fprint(w, "Internal Server Error")
}

type watchedWriter struct {
	http.ResponseWriter
	hasBegun   bool
	needsPause bool
	wrapsCors  bool
	output     *callOutput
}

func (w *watchedWriter) begin() {
	w.output.finishLines()
	if w.wrapsCors {
		for name, values := range w.Header() {
			if strings.HasPrefix(strings.ToLower(name), "access-control-") {
				w.Header()[corsPrefix+name] = values
				delete(w.Header(), name)
			}
		}
	}
	if w.needsPause && !w.hasBegun {
		time.Sleep(routerPause)
	}
	w.hasBegun = true
}

func (w *watchedWriter) WriteHeader(status int) {
	w.begin()
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(bytes []byte) (int, error) {
	w.begin()
	return w.ResponseWriter.Write(bytes)
}

func (w *watchedWriter) Flush() {
	w.begin()
	w.ResponseWriter.(http.Flusher).Flush()
}

// Unwrap serves http.ResponseController.
func (w *watchedWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}
