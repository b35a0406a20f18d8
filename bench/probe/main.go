// Command probe measures what a trained model still knows after compaction. It
// plants facts, orders and open tasks in seeded conversations, lets them outgrow
// a window, asks for each, and prints a Markdown table.
//
//	PROBE_API_KEY=... go run ./bench/probe -upstream https://api.openai.com/v1 -model NAME -window 32000
//
// smollm3.jinja is the chat template for the run in docs/compaction.md.
//
// The conversations are scripted, so the model is paid only for summaries and
// answers. The probe enforces the window itself. The model's own must hold a whole conversation.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"

	"github.com/turnmend/turnmend/responses"
)

func main() {
	if err := run(os.Args[1:], os.Getenv("PROBE_API_KEY"), os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		os.Exit(1)
	}
}

type settings struct {
	upstream     *url.URL
	key, model   string
	profile      responses.Profile
	window       int
	length       float64
	plants       int
	seed, seeds  int
	answerTokens int
	temperature  float64 // negative for the provider's own
	verbose      bool
}

func parse(args []string, key string) (settings, error) {
	s := settings{key: key}
	flags := flag.NewFlagSet("probe", flag.ContinueOnError)
	upstream := flags.String("upstream", "", "the provider's base URL, such as http://localhost:8080/v1; its key is read from PROBE_API_KEY")
	profile := flags.String("profile", "", "turnmend's profile for the provider; by default, that of its host")
	flags.StringVar(&s.model, "model", "", "the model's name")
	flags.IntVar(&s.window, "window", 2048, "the window, in tokens of four bytes")
	flags.Float64Var(&s.length, "length", 2, "the conversations' mean length, in windows")
	flags.IntVar(&s.plants, "plants", 12, "questions on each conversation")
	flags.IntVar(&s.seed, "seed", 1, "the first conversation's seed")
	flags.IntVar(&s.seeds, "seeds", 5, "how many conversations")
	flags.IntVar(&s.answerTokens, "answer-tokens", 2000, "max_output_tokens of an answer, with its reasoning")
	flags.Float64Var(&s.temperature, "temperature", -1, "the temperature to send, unless it is negative")
	flags.BoolVar(&s.verbose, "v", false, "print each summary and answer to standard error")
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	var err error
	s.upstream, err = url.Parse(*upstream)
	switch {
	case err != nil || s.upstream.Host == "":
		return s, errors.New("-upstream must be a URL, such as http://localhost:8080/v1")
	case s.model == "":
		return s, errors.New("-model is required")
	case s.window < minWindow:
		return s, fmt.Errorf("-window must be at least %d", minWindow)
	case s.length <= 1:
		return s, errors.New("-length must be over 1, or the conversation fits")
	case s.plants < 1 || s.plants > len(services):
		return s, fmt.Errorf("-plants must be from 1 to %d", len(services))
	case s.seeds < 1:
		return s, errors.New("-seeds must be at least 1")
	}
	s.profile = responses.ProfileForHost(s.upstream.Hostname())
	if *profile != "" {
		var known bool
		if s.profile, known = responses.ProfileNamed(*profile); !known {
			return s, fmt.Errorf("there is no profile %q", *profile)
		}
	}
	return s, nil
}

// minWindow leaves room for a summary request and its answer.
const minWindow = 1500

func run(args []string, key string, out, progress io.Writer) error {
	s, err := parse(args, key)
	if err != nil {
		return err
	}
	transcript := io.Discard
	if s.verbose {
		transcript = progress
	}
	var trials []trial
	for seed := s.seed; seed < s.seed+s.seeds && err == nil; seed++ {
		var t trial
		if t, err = try(newConversation(seed, s), s, transcript); err == nil {
			fmt.Fprintf(progress, "seed %d: %s\n", seed, t)
			trials = append(trials, t)
		}
	}
	if len(trials) > 0 { // what was paid for is reported, even after an error
		report(out, trials)
	}
	return err
}
