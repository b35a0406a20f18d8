//go:build linux

package main

// A scaleCase is one path through turnmend. It has either drive or command.
type scaleCase struct {
	name  string // ends in what the size counts
	usual int
	flags []string // of serve
	// drive sends the traffic, and checks both what the provider and what the client gets.
	drive func(r *rig, size int) error
	// rounds is how often drive runs. The CPU time is that of one round.
	rounds  int
	command func(size int) command
}

func cases() []scaleCase {
	llama := []string{"--profile", "llamacpp"}
	inMemory := []string{"--profile", "llamacpp", "--keep-responses", "memory"}
	stored := []string{"--profile", "llamacpp", "--keep-responses", "store"}
	named := []string{"--client-header", clientHeader}
	return []scaleCase{
		{name: "Repaired stream: deltas", usual: 5000, flags: llama, drive: manyDeltas, rounds: 3},
		{name: "Repaired stream: items", usual: 400, flags: llama, drive: manyItems, rounds: 3},
		{name: "Repaired JSON reply: items of 1 KB", usual: 1000, flags: llama, drive: largeReply, rounds: 3},
		{name: "Translation: tools, each with 2 past calls", usual: 500, flags: llama, drive: manyTools, rounds: 3},
		{name: "Translation: KB in one custom call", usual: 500, flags: llama, drive: hugeCustomCall, rounds: 3},
		{name: "Healing, 2 turns: properties to loosen", usual: 500, drive: largeSchema, rounds: 3},
		{name: "Healing, 2 turns: images of 20 KB to evict", usual: 100, drive: manyImages, rounds: 3},
		{name: "Chain in memory, 10 more turns: turns", usual: 200, flags: inMemory, drive: longChain, rounds: 1},
		{name: "Chain in a directory, 10 more turns: turns", usual: 200, flags: stored, drive: longChain, rounds: 1},
		{name: "References in memory: items", usual: 200, flags: inMemory, drive: manyReferences, rounds: 3},
		{name: "References in a directory: items", usual: 200, flags: stored, drive: manyReferences, rounds: 3},
		{name: "WebSocket: KB in a message", usual: 3000, drive: largeMessage, rounds: 3},
		{name: "WebSocket: open sockets", usual: 200, drive: manySockets, rounds: 1},
		{name: "Distinct clients, models and wordings", usual: 1000, flags: named, drive: manyStrangers, rounds: 1},
		{name: "`redact`: calls with 1 KB of output", usual: 1000, command: redactHistory},
		{name: "`explain`: lines of a log", usual: 10000, command: explainLog},
	}
}
