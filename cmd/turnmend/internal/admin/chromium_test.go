package admin

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/testenv"
)

const browserWait = 2 * time.Minute

// A browser is headless Chromium, driven over its DevTools pipe. It can resolve no name.
type browser struct {
	cmd     *exec.Cmd
	profile string

	mu       sync.Mutex // one call at a time
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	lastID   int
}

// shared is started by the first test that needs it.
var shared struct {
	once    sync.Once
	browser *browser
	err     error
}

func TestMain(m *testing.M) {
	code := m.Run()
	if shared.browser != nil {
		shared.browser.close()
	}
	os.Exit(code)
}

func startBrowser(program string) (*browser, error) {
	profile, err := os.MkdirTemp("", "chromium")
	if err != nil {
		return nil, err
	}
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirCommands.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirReplies.Close()
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--hide-scrollbars", "--disable-lcd-text",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &browser{cmd: cmd, profile: profile, commands: commands, replies: replies, reader: bufio.NewReader(replies)}, nil
}

func (b *browser) close() {
	if err := b.call("", "Browser.close", nil, nil); err != nil {
		_ = b.cmd.Process.Kill()
	}
	_ = b.cmd.Wait()
	_ = os.RemoveAll(b.profile)
}

type params = map[string]any

// call skips the events that come before its reply.
func (b *browser) call(session, method string, with params, result any) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastID++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{b.lastID, session, method, with})
	if err != nil {
		return err
	}
	if _, err := b.commands.Write(append(command, 0)); err != nil {
		return err
	}
	_ = b.replies.SetReadDeadline(time.Now().Add(browserWait))
	for {
		message, err := b.reader.ReadBytes(0)
		if err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		err = json.Unmarshal(message[:len(message)-1], &reply)
		switch {
		case err != nil:
			return err
		case reply.ID != b.lastID:
		case reply.Error != nil:
			return fmt.Errorf("%s: %s", method, reply.Error)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
}

// A tab is one test's page in the shared browser.
type tab struct {
	t       *testing.T
	session string
}

// newTab returns a blank tab of a desktop's size, in light colours.
func newTab(t *testing.T) *tab {
	t.Helper()
	program := testenv.Program(t, "chromium")
	shared.once.Do(func() { shared.browser, shared.err = startBrowser(program) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	b := &tab{t: t}
	var made struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &made)
	t.Cleanup(func() { _ = shared.browser.call("", "Target.closeTarget", params{"targetId": made.TargetID}, nil) })
	b.call("Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made)
	b.session = made.SessionID
	b.call("Page.enable", nil, nil)
	b.resize(1240, 1450)
	b.prefer("light")
	return b
}

func (b *tab) call(method string, with params, result any) {
	b.t.Helper()
	if err := shared.browser.call(b.session, method, with, result); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *tab) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// leave does something that leads to a new document, and waits for that.
func (b *tab) leave(action func()) {
	b.t.Helper()
	b.eval(`window.left = true`)
	action()
	b.await(`!window.left && document.readyState == "complete"`)
}

func (b *tab) open(url string) *tab {
	b.t.Helper()
	b.leave(func() { b.call("Page.navigate", params{"url": url}, nil) })
	return b
}

// follow clicks a link or a form's button.
func (b *tab) follow(selector string) {
	b.t.Helper()
	b.leave(func() { b.eval(fmt.Sprintf(`document.querySelector(%q).click()`, selector)) })
}

func (b *tab) typeInto(selector, text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`document.querySelector(%q).focus()`, selector))
	b.call("Input.insertText", params{"text": text}, nil)
}

func (b *tab) try(script string) (string, error) {
	var got struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	err := shared.browser.call(b.session, "Runtime.evaluate", params{"expression": script, "awaitPromise": true, "returnByValue": true}, &got)
	if got.ExceptionDetails != nil {
		err = fmt.Errorf("%s: %s", script, got.ExceptionDetails)
	}
	return fmt.Sprint(got.Result.Value), err
}

func (b *tab) eval(script string) string {
	b.t.Helper()
	value, err := b.try(script)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// await ignores errors, since a document can go while it is asked.
func (b *tab) await(condition string) {
	b.t.Helper()
	eventually(b.t, condition, func() bool {
		value, _ := b.try(condition)
		return value == "true"
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(browserWait); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", what)
		}
	}
}

// text returns what a person sees of an element.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(b.eval(fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector))), " ")
}

func (b *tab) shows(selector string, wanted ...string) {
	b.t.Helper()
	text := b.text(selector)
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			b.t.Errorf("no %q in %s: %s", want, selector, b.text("main"))
		}
	}
}

func (b *tab) lacks(selector, unwanted string) {
	b.t.Helper()
	if text := b.text(selector); strings.Contains(text, unwanted) {
		b.t.Errorf("%q is in %s: %s", unwanted, selector, text)
	}
}

// fitsAPhone fails if the page, or a part of it, scrolls sideways.
func (b *tab) fitsAPhone() {
	b.t.Helper()
	b.resize(320, 800)
	defer b.resize(1240, 1450)
	if wide := b.eval(`[...document.querySelectorAll("html, section")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.tagName).join()`); wide != "" {
		b.t.Errorf("too wide for a phone: %s", wide)
	}
}

func (b *tab) picture() image.Image {
	b.t.Helper()
	var shot struct{ Data []byte }
	b.call("Page.captureScreenshot", nil, &shot)
	picture, err := png.Decode(bytes.NewReader(shot.Data))
	if err != nil {
		b.t.Fatal(err)
	}
	return picture
}
