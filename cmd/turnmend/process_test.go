package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A process is turnmend serve, with its directory as its home. It is killed
// after a minute, so that no wait on it lasts for ever.
type process struct {
	*testing.T
	dir           string
	variables     []string
	logged        strings.Builder // what await has read
	command       *exec.Cmd
	log           *bufio.Scanner
	started       gjson.Result
	client        *http.Client
	proxy, status string // base URLs
}

func newProcess(t *testing.T) *process {
	t.Parallel()
	return &process{T: t, dir: t.TempDir(), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (p *process) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *process) write(name, text string) {
	p.must(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

// turnmend prepares any command in the process's directory and environment.
func (p *process) turnmend(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(p.Context(), time.Minute)
	p.Cleanup(cancel)
	command := exec.CommandContext(ctx, "turnmend", args...)
	command.Dir = p.dir
	command.Env = []string{quickExit, "HOME=" + p.dir, "TURNMEND_LISTEN=127.0.0.1:0", "TURNMEND_ADMIN_LISTEN=127.0.0.1:0"}
	command.Env = append(command.Env, p.variables...)
	return command
}

func (p *process) serve(args ...string) {
	p.command = p.turnmend(append([]string{"serve"}, args...)...)
	log, err := p.command.StderrPipe()
	p.must(err)
	p.must(p.command.Start())
	p.Cleanup(func() { _ = p.command.Wait() })
	p.log = bufio.NewScanner(io.TeeReader(log, &p.logged))
	p.started = p.await("listening")
	p.proxy, p.status = "http://"+p.started.Get("listen").Str, "http://"+p.started.Get("admin_listen").Str
}

// await returns the next log line with a message. Every line must be JSON.
func (p *process) await(message string) gjson.Result {
	p.Helper()
	for p.log.Scan() {
		line := p.log.Text()
		if p.Log(line); !gjson.Valid(line) {
			p.Error("that line is not JSON")
		} else if strings.HasPrefix(gjson.Get(line, "msg").Str, message) {
			return gjson.Parse(line)
		}
	}
	p.Fatalf("the log ended without %q", message)
	return gjson.Result{}
}

func (p *process) signal(signal os.Signal, answer string) gjson.Result {
	p.Helper()
	p.must(p.command.Process.Signal(signal))
	return p.await(answer)
}

func (p *process) exitsCleanly() {
	p.Helper()
	p.await("stopped")
	p.must(p.command.Wait())
}

// send makes a POST if there is a body, and else a GET.
func (p *process) send(url, token, body string) *http.Response {
	p.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	p.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := p.client.Do(request)
	p.must(err)
	p.Cleanup(func() { _ = reply.Body.Close() })
	return reply
}

// expect sends a request, and requires a status and some words of the reply.
func (p *process) expect(url, token, body string, status int, words string) string {
	p.Helper()
	reply := p.send(url, token, body)
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != status || !strings.Contains(string(text), words) {
		p.Fatalf("%s: want %d with %q, got %d, %v: %.2000s", url, status, words, reply.StatusCode, err, text)
	}
	return string(text)
}

// provider returns the URL of a simulator whose model always says the same.
// Its streams stop after their first piece of text until resume is called.
func (p *process) provider(says string, certificate ...tls.Certificate) (url string, resume func()) {
	resumed, resume := context.WithCancel(p.Context())
	simulated := simulator.New(simulator.Options{Model: simulator.Always(simulator.Say(says))})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		simulated.ServeHTTP(pausingWriter{w, resumed.Done()}, r)
	}))
	if server.TLS = (&tls.Config{Certificates: certificate}); certificate != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	p.Cleanup(server.Close)
	return server.URL + "/v1", resume
}

type pausingWriter struct {
	http.ResponseWriter
	resumed <-chan struct{}
}

func (w pausingWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func (w pausingWriter) Write(data []byte) (int, error) {
	if strings.Contains(string(data), "response.output_text.done") {
		w.Flush()
		<-w.resumed
	}
	return w.ResponseWriter.Write(data)
}

// certify writes a new self-signed certificate for loopback as NAME.pem and NAME.key.
func (p *process) certify(name string) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	p.must(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	p.must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	p.must(err)
	chainPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	p.write(name+".pem", string(chainPEM))
	p.write(name+".key", string(keyPEM))
	certificate, err := tls.X509KeyPair(chainPEM, keyPEM)
	p.must(err)
	return certificate
}

// trust makes the client accept one certificate and no other.
func (p *process) trust(certificate tls.Certificate) {
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	p.client.Transport = &http.Transport{DisableKeepAlives: true, ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	p.proxy = "https://" + p.started.Get("listen").Str
}
