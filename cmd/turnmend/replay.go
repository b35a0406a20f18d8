package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/recording"
	"github.com/turnmend/turnmend/responses"
)

type replayCommand struct {
	File          string         `arg:"" optional:"" default:"-" help:"A Codex session file, or a file of requests: plain, gzip or zstd. Default: standard input."`
	ContextWindow config.Tokens  `placeholder:"TOKENS" help:"The model's context window, such as 128k. Default: the session's own, or else the model's published one, or else 128k."`
	Turn          *int           `placeholder:"N" help:"Print the request that the model would get in this turn, counted from 1."`
	Profile       config.Profile `default:"generic" placeholder:"NAME" help:"The kind of provider, as for check. Default: ${default}."`
	MaxBody       config.Size    `default:"${max_body}" placeholder:"SIZE" help:"The largest line or request, after decompression. Default: ${max_body}."`
}

func (*replayCommand) Help() string {
	return `It takes each turn through the rules and compaction, and prints the repairs, the cuts, and the cost beside sending each turn whole. Nothing is sent anywhere, so summaries are stand-ins. Codex keeps its session files in ~/.codex/sessions.

Examples:

	turnmend replay rollout.jsonl
	turnmend replay --context-window 32k requests.jsonl.gz
	turnmend replay --turn 40 rollout.jsonl`
}

// errTurnReached ends the reading at --turn.
var errTurnReached = errors.New("the turn was reached")

func (c *replayCommand) Run(term terminal) error {
	if c.Turn != nil && *c.Turn < 1 {
		return errors.New("--turn: turns are counted from 1")
	}
	profile, _ := responses.ProfileNamed(string(c.Profile)) // the flag's type has checked the name
	player, err := newPlayer(profile, int(c.ContextWindow))
	if err != nil {
		return err
	}
	defer player.close()

	report := newReplayReport(profile.Name)
	var last playedTurn
	contents, err := c.read(term, func(recorded recording.Turn) error {
		last = player.play(recorded)
		report.add(last)
		if c.Turn != nil && report.turns == *c.Turn {
			return errTurnReached
		}
		return nil
	})
	switch name := inputName(c.File); {
	case errors.Is(err, errTurnReached):
		err = printTurn(term, report.turns, last)
	case err != nil:
		return withLimitHint(err)
	case report.turns == 0:
		return fmt.Errorf("%s holds no turn: give a Codex session file, or a request on each line", name)
	case c.Turn != nil:
		return fmt.Errorf("there is no turn %d: %s holds %s", *c.Turn, name, count(report.turns, "turn"))
	default:
		err = report.print(term.out, contents)
	}
	if err != nil {
		return err
	}
	return incomplete(c.File, contents)
}

func (c *replayCommand) read(term terminal, onTurn func(recording.Turn) error) (recording.Contents, error) {
	source, err := openInput(term, c.File)
	if err != nil {
		return recording.Contents{}, input.CannotRead(inputName(c.File), err)
	}
	defer source.Close()
	progress := newProgress(source, term.err)
	defer progress.erase()
	text, err := input.NewReader(progress)
	if err != nil {
		return recording.Contents{}, input.CannotRead(inputName(c.File), err)
	}
	return readRecording(progress, c.File, text, c.MaxBody, func(turn recording.Turn) error {
		progress.turn()
		return onTurn(turn)
	})
}

// readRecording passes on each turn of a file, and writes a note on each line that it leaves out.
func readRecording(notes io.Writer, path string, text *bufio.Reader, limit config.Size, onTurn func(recording.Turn) error) (recording.Contents, error) {
	reader := recording.Reader{
		MaxRecord: int64(limit), ParseRequest: parseRequest, OnTurn: onTurn,
		OnFlaw: func(flaw error) { say(notes, "%v", flaw) },
	}
	contents, err := reader.Read(inputName(path), text)
	if contents.HalfWritten > 0 {
		say(notes, "%s: line %d, the last, is half written and was left out", inputName(path), contents.HalfWritten)
	}
	return contents, err
}

// incomplete returns an error if a result lacks a part of its file.
func incomplete(path string, contents recording.Contents) error {
	if contents.Flaws == 0 {
		return nil
	}
	return fmt.Errorf("%s: the result is incomplete, since %s could not be used", inputName(path), count(contents.Flaws, "line"))
}

func printTurn(term terminal, number int, turn playedTurn) error {
	var body bytes.Buffer
	if err := json.Indent(&body, []byte(turn.Request.String()), "", "  "); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(term.out, printableJSON(body.String())); err != nil {
		return err
	}
	switch {
	case turn.chained:
		say(term.err, "turn %d continues a history that the provider keeps, and the model would see that too", number)
	case turn.unfit:
		say(term.err, "turn %d cannot be cut to a window of %s tokens, so the provider would reject it", number, grouped(turn.window.tokens))
	default:
		say(term.err, "turn %d: about %s tokens, of %s as recorded. Any summary in it is a stand-in", number, grouped(turn.sent), grouped(turn.whole))
	}
	return nil
}
