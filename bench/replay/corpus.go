package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/turnmend/turnmend/internal/simulator/workload"
)

const recordedName = "recorded"

// A corpus is conversations that share a row of the table.
type corpus struct {
	name          string
	conversations []*conversation
}

// sources say where conversations come from.
type sources struct {
	recorded     string // a glob
	seeds, turns int    // of generated ones
}

func workloadNames() []string {
	names := []string{recordedName}
	for _, style := range workload.Styles() {
		names = append(names, style.String())
	}
	return names
}

// load reads or generates a workload. It may have no conversations.
func (s sources) load(name string) (corpus, error) {
	if name == recordedName {
		return s.read()
	}
	for _, style := range workload.Styles() {
		if name == style.String() {
			return s.generate(style)
		}
	}
	return corpus{}, fmt.Errorf("%q is not a workload: choose from %s", name, strings.Join(workloadNames(), ", "))
}

func (s sources) read() (corpus, error) {
	paths, err := filepath.Glob(s.recorded)
	if err != nil {
		return corpus{}, err
	}
	c := corpus{name: recordedName}
	for _, path := range paths {
		recording, err := workload.Load(path)
		if err != nil {
			return corpus{}, err
		}
		prepared, err := prepare(recording)
		if err != nil {
			return corpus{}, fmt.Errorf("%s: %w", path, err)
		}
		c.conversations = append(c.conversations, prepared)
	}
	return c, nil
}

func (s sources) generate(style workload.Style) (corpus, error) {
	c := corpus{name: "generated, " + style.String()}
	for seed := range s.seeds {
		prepared, err := prepare(workload.Generate(uint64(seed+1), style, s.turns))
		if err != nil {
			return corpus{}, err
		}
		c.conversations = append(c.conversations, prepared)
	}
	return c, nil
}
