// Package redistest runs real Redis servers on loopback, for tests. They keep
// nothing on disk and end with the test.
package redistest

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/turnmend/turnmend/internal/testenv"
)

// patience is how long a busy machine may take over any one step.
const patience = 30 * time.Second

// Options describe a server. The zero value is a plain redis-server.
type Options struct {
	Program  string // such as "valkey-server"
	Password string
	TLS      bool     // with a private CA, and asking clients for a certificate
	Config   []string // further lines of the configuration file

	sentinel, cluster bool
}

// A Server is one process. Its methods fail the test on any error, so call
// them from the test's goroutine.
type Server struct {
	tb            testing.TB
	options       Options
	program, dir  string
	port, busPort string
	tls           *tls.Config
	process       *exec.Cmd
}

// Start runs a server and waits until it is ready. Without the program the
// test is skipped, or fails in CI.
func Start(tb testing.TB, o Options) *Server {
	tb.Helper()
	s := &Server{tb: tb, options: o, program: testenv.Program(tb, cmp.Or(o.Program, "redis-server")), dir: tb.TempDir()}
	if o.TLS {
		s.tls = writeCertificate(tb, s.certFile(), s.keyFile())
	}
	tb.Cleanup(s.Kill)
	var log string
	for range 10 {
		// Below the ephemeral range, so that a port stays free for Restart.
		port := 20000 + rand.IntN(12000)
		s.port = strconv.Itoa(port)
		s.busPort = strconv.Itoa(port + 1)
		log = s.launch()
		if s.process != nil {
			return s
		}
	}
	tb.Fatalf("%s does not start:\n%s", s.program, log)
	return nil
}

// Addr returns the server's host and port.
func (s *Server) Addr() string { return net.JoinHostPort("127.0.0.1", s.port) }

// URL returns a store location, with the password and certificates.
func (s *Server) URL() string {
	u := url.URL{Scheme: "redis", Host: s.Addr()}
	if s.options.Password != "" {
		u.User = url.UserPassword("", s.options.Password)
	}
	if s.options.TLS {
		u.Scheme = "rediss"
		u.RawQuery = url.Values{"ca": {s.certFile()}, "cert": {s.certFile()}, "key": {s.keyFile()}}.Encode()
	}
	return u.String()
}

// Patient adds a long timeout to a store location, for tests that must not
// take a busy machine for an outage.
func Patient(location string) string {
	if strings.Contains(location, "?") {
		return location + "&timeout=10s"
	}
	return location + "?timeout=10s"
}

// Do sends one command and returns its reply.
func (s *Server) Do(args ...any) *redis.Cmd {
	s.tb.Helper()
	client := redis.NewClient(&redis.Options{
		Addr: s.Addr(), Password: s.options.Password, TLSConfig: s.tls, Protocol: 2, ReadTimeout: patience,
	})
	defer client.Close()
	reply := client.Do(context.Background(), args...)
	if reply.Err() != nil {
		s.tb.Fatal(reply)
	}
	return reply
}

// Pause makes the server hang: connections open, and nothing is answered.
func (s *Server) Pause() {
	s.tb.Helper()
	s.signal(syscall.SIGSTOP)
	if _, err := syscall.Wait4(s.process.Process.Pid, nil, syscall.WUNTRACED, nil); err != nil {
		s.tb.Fatal(err)
	}
}

// Resume ends a pause.
func (s *Server) Resume() { s.signal(syscall.SIGCONT) }

func (s *Server) signal(sig os.Signal) {
	s.tb.Helper()
	if err := s.process.Process.Signal(sig); err != nil {
		s.tb.Fatal(err)
	}
}

// Kill ends the server at once, if it is running.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have ended
		_ = s.process.Wait()         // "signal: killed"
		s.process = nil
	}
}

// Restart kills the server if need be, and starts an empty one on its port.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	if log := s.launch(); s.process == nil {
		s.tb.Fatalf("%s does not start again:\n%s", s.program, log)
	}
}

// launch leaves s.process nil, and returns the log, if the server fails. The
// log is what shows readiness: an answer on the port could be another's.
func (s *Server) launch() (log string) {
	s.tb.Helper()
	config := filepath.Join(s.dir, "redis.conf")
	if err := os.WriteFile(config, []byte(s.config()), 0o600); err != nil {
		s.tb.Fatal(err)
	}
	process := exec.Command(s.program, config)
	if s.options.sentinel {
		process.Args = append(process.Args, "--sentinel")
	}
	process.Dir = s.dir
	output, err := process.StdoutPipe()
	if err != nil {
		s.tb.Fatal(err)
	}
	process.Stderr = process.Stdout
	if err := process.Start(); err != nil {
		s.tb.Fatal(err)
	}
	s.process = process
	defer time.AfterFunc(patience, func() { _ = process.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(output); lines.Scan(); log += lines.Text() + "\n" {
		if strings.Contains(lines.Text(), "Ready to accept") || strings.Contains(lines.Text(), "+monitor") {
			output.Close() // or a full pipe would stop the server, which ignores SIGPIPE
			return ""
		}
	}
	s.Kill()
	return log
}

func (s *Server) config() string {
	lines := []string{"bind 127.0.0.1", "port " + s.port}
	if s.options.TLS {
		lines = []string{
			"bind 127.0.0.1", "port 0", "tls-port " + s.port,
			"tls-cert-file cert.pem", "tls-key-file key.pem", "tls-ca-cert-file cert.pem",
		}
	}
	if !s.options.sentinel {
		lines = append(lines, `save ""`, "repl-diskless-sync-delay 0")
	}
	if s.options.cluster {
		lines = append(lines, "cluster-enabled yes", "cluster-port "+s.busPort)
	}
	if s.options.Password != "" {
		lines = append(lines, "requirepass "+strconv.Quote(s.options.Password))
	}
	return strings.Join(append(lines, s.options.Config...), "\n") + "\n"
}

func (s *Server) certFile() string { return filepath.Join(s.dir, "cert.pem") }
func (s *Server) keyFile() string  { return filepath.Join(s.dir, "key.pem") }
