// Spends 75% of its work in heavy and 25% in light, keeps 8 MiB, and writes cpu.pb.gz and heap.pb.gz.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var sink uint64
var kept [][]byte

func spin(rounds int) {
	state := sink
	for i := 0; i < rounds; i++ {
		state = (state^state>>29)*0x9e3779b97f4a7c15 + 1
	}
	sink = state
}

//go:noinline
func heavy() { spin(30e6) }

//go:noinline
func light() { spin(10e6) }

//go:noinline
func keep() []byte { return make([]byte, 1<<20) }

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 1
	pprof.StartCPUProfile(create("cpu.pb.gz"))
	for i := 0; i < 8; i++ {
		heavy()
		light()
		kept = append(kept, keep())
	}
	pprof.StopCPUProfile()
	runtime.GC()
	pprof.WriteHeapProfile(create("heap.pb.gz"))
}
