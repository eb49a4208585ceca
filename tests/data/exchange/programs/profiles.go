// Writes each of its profiles to the current folder, as text and as protobuf. Five goroutines wait for a channel, two
// of them 200 calls deep, and one sleeps.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

type pool struct{ jobs chan int }

var kept [][]byte

//go:noinline
func (p *pool) wait(depth int) {
	if depth > 0 {
		p.wait(depth - 1)
		return
	}
	<-p.jobs
}

//go:noinline
func keep() {
	for i := 0; i < 100; i++ {
		kept = append(kept, make([]byte, 65536))
	}
}

//go:noinline
func contend() {
	var lock sync.Mutex
	var done sync.WaitGroup
	for i := 0; i < 40; i++ {
		done.Add(1)
		go func() {
			lock.Lock()
			time.Sleep(time.Millisecond)
			lock.Unlock()
			done.Done()
		}()
	}
	done.Wait()
}

func save(name string, debug int) {
	file, err := os.Create(fmt.Sprint(name, debug))
	if err != nil || pprof.Lookup(name).WriteTo(file, debug) != nil || file.Close() != nil {
		os.Exit(1)
	}
}

func main() {
	runtime.MemProfileRate = 32768
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(2)
	p := &pool{make(chan int)}
	for _, depth := range []int{0, 0, 0, 200, 200} {
		go p.wait(depth)
	}
	go time.Sleep(time.Hour)
	keep()
	contend()
	runtime.SetBlockProfileRate(0)
	runtime.GC()
	for _, name := range []string{"heap", "block", "mutex", "goroutine", "threadcreate"} {
		save(name, 1)
		save(name, 0)
	}
	save("goroutine", 2)
}
