// A second or two of JSON, maps, sorting and garbage collection on several goroutines.
package main

import (
	"encoding/json"
	"fmt"
	"sort"
	"time"
)

type record struct {
	ID   int
	Name string
	At   int64
}

func shuffleRecords(done chan<- int) {
	counts := map[string]int{}
	for round := 0; round < 5; round++ {
		var records []record
		for id := 0; id < 40000; id++ {
			records = append(records, record{id, fmt.Sprint("item ", id*7919%10007), time.Now().UnixNano()})
		}
		text, _ := json.Marshal(records)
		if json.Unmarshal(text, &records) != nil {
			panic("cannot read back")
		}
		sort.Slice(records, func(a, b int) bool { return records[a].Name < records[b].Name })
		for _, r := range records {
			counts[r.Name]++
		}
	}
	done <- len(counts)
}

func main() {
	done := make(chan int)
	for i := 0; i < 3; i++ {
		go shuffleRecords(done)
	}
	fmt.Println(<-done + <-done + <-done)
}
