// SPDX-License-Identifier: GPL-2.0-only
// Works in a leaf that has no frame and two levels of inlining, in a goroutine, and in the allocator.
package main

import "syscall"

var sink uint64
var kept []byte

func square(i uint64) uint64 {
	return (i*i%(sink|1)*i + 7) * i / (sink | 3) * i // in square
}

func add(i uint64) {
	sink += square(i) // in add
}

//go:noinline
func leaf() {
	for i := uint64(0); i < 200000; i++ {
		add(i) // in leaf
	}
}

func cpuMillis() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1e6
}

//go:noinline
func caller(done chan bool) {
	for cpuMillis() < 150 {
		leaf() // in caller
	}
	done <- true
}

//go:noinline
func allocate() {
	for cpuMillis() < 450 {
		for i := 0; i < 100; i++ {
			kept = make([]byte, 40000)
		}
	}
}

func main() {
	done := make(chan bool)
	go caller(done)
	<-done
	allocate()
}
