package main

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

const (
	resultMark    = "\x1esless-result "
	longestResult = 64 * 1024
)

// callOnce posts a run's event, which is in base64, and returns the line that tells its result.
func callOnce(address, event string) string {
	started := time.Now()
	body, err := base64.StdEncoding.DecodeString(event)
	if err != nil {
		log.Fatal(err)
	}
	request, _ := http.NewRequest(http.MethodPost, "http://"+address+"/", strings.NewReader(string(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Request-Id", os.Getenv("SLESS_REQUEST_ID"))
	// Unlike a client, a transport follows no redirect.
	answer, err := (&http.Transport{DisableCompression: true}).RoundTrip(request)
	if err != nil {
		log.Fatal(err)
	}
	text, err := io.ReadAll(io.LimitReader(answer.Body, longestResult+1))
	if err == nil {
		_, err = io.Copy(io.Discard, answer.Body)
	}
	if err != nil {
		log.Fatal(err)
	}
	line, _ := json.Marshal(struct {
		Status     int    `json:"status"`
		Body       string `json:"body"`
		Error      string `json:"error,omitempty"`
		DurationMs int64  `json:"durationMs"`
	}{answer.StatusCode, string(text), answer.Header.Get(thrownHeader), time.Since(started).Milliseconds()})
	return resultMark + string(line) + "\n"
}
