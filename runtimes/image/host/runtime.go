package main

import (
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// What the code's own handlers of SIGTERM get.
const shutdownTime = 2 * time.Second

// A runtime has one process at a time. One that has ended is replaced at the next call, since Kubernetes would keep a
// container down for minutes after a few calls that exit or time out.
type runtime struct {
	command  []string
	order    loadOrder
	probeKey string
	starting sync.Mutex
	latest   atomic.Pointer[process]
}

func newRuntime(command []string, order loadOrder, probeKey string) *runtime {
	return &runtime{command: command, order: order, probeKey: probeKey}
}

// current returns a process that has loaded the code, or else why there is none.
func (r *runtime) current() (*process, *loadError) {
	r.starting.Lock()
	defer r.starting.Unlock()
	if latest := r.latest.Load(); latest != nil {
		if !latest.isLeaving.Load() {
			return latest, nil
		}
		<-latest.ended
	}
	started := startProcess(r.command)
	r.latest.Store(started)
	if failure := started.load(r.order, r.probeKey); failure != nil {
		started.signal(syscall.SIGKILL)
		<-started.ended
		return nil, failure
	}
	return started, nil
}

func (r *runtime) stop() {
	latest := r.latest.Load()
	latest.signal(syscall.SIGTERM)
	defer time.AfterFunc(shutdownTime, func() { latest.signal(syscall.SIGKILL) }).Stop()
	<-latest.ended
}
