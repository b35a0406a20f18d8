package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
	"github.com/turnmend/turnmend/proxy"
)

// largestBody keeps offsets into a body within 32 bits.
const largestBody = Size(1 << 30)

// A Config is all that serve runs with. The files that it names have been read.
type Config struct {
	Fixed
	Proxy        proxy.Config
	Certificate  *tls.Certificate // nil without TLS
	AdminToken   Token
	DrainTimeout time.Duration
	LogLevel     slog.Level

	process   Process
	upstreams []*upstream
}

// Fixed are the settings that only a restart can change.
type Fixed struct {
	Listen, AdminListen Address
	TLS                 bool
	Store               Location
	StoreSize           Size
	ResponsesSize       Size
	ClientTimeout       time.Duration
	LogFormat           LogFormat
}

// Changes returns the keys whose values differ in next.
func (f Fixed) Changes(next Fixed) (keys []string) {
	note := func(key string, changed bool) {
		if changed {
			keys = append(keys, key)
		}
	}
	note("listen", f.Listen != next.Listen)
	note("admin_listen", f.AdminListen != next.AdminListen)
	note("tls_cert", f.TLS != next.TLS)
	note("store", f.Store != next.Store)
	note("store_size", f.StoreSize != next.StoreSize)
	note("responses_size", f.ResponsesSize != next.ResponsesSize)
	note("client_timeout", f.ClientTimeout != next.ClientTimeout)
	note("log_format", f.LogFormat != next.LogFormat)
	return keys
}

// Load reads the file at path, unless that is empty, and lays the flags over it.
func Load(path string, flags Settings) (*Config, error) {
	s, err := read(path)
	if err != nil {
		return nil, err
	}
	return s.resolve(flags)
}

// StoreLocation returns the store that Load would, but needs no other setting.
func StoreLocation(path string, flag *Location) (Location, error) {
	s, err := read(path)
	if err != nil {
		return "", err
	}
	location, err := cmp.Or(flag, s.Store).orDefault()
	return *location, err
}

func (s *source) resolve(flags Settings) (_ *Config, err error) {
	c := &Config{}
	c.upstreams, err = s.routes(flags)
	if err != nil {
		return nil, err
	}
	for _, u := range c.upstreams {
		built, err := s.build(u)
		if err != nil {
			return nil, err
		}
		c.Proxy.Upstreams = append(c.Proxy.Upstreams, built)
	}

	p := layered(defaults().Process, s.Process, flags.Process)
	if flags.AdminToken != nil || flags.AdminTokenFile != nil { // they are two spellings of one setting
		p.AdminToken = flags.AdminToken
		p.AdminTokenFile = flags.AdminTokenFile
	}
	if err := s.checkProcess(p, cmp.Or(flags.BodyBudget, s.BodyBudget)); err != nil {
		return nil, err
	}
	c.Certificate, err = s.certificate(p)
	if err != nil {
		return nil, err
	}
	c.AdminToken, err = s.adminToken(p)
	if err != nil {
		return nil, err
	}
	p.Store, err = p.Store.orDefault()
	if err != nil {
		return nil, err
	}
	c.process = p
	c.DrainTimeout = time.Duration(*p.DrainTimeout)
	c.Proxy.MaxBody = int(*p.MaxBody)
	c.Proxy.BodyBudget = int64(*p.BodyBudget)
	c.Proxy.NoWebSocket = Value(p.NoWebSocket)
	for _, host := range p.AllowedHosts {
		c.Proxy.AllowedHosts = append(c.Proxy.AllowedHosts, string(host))
	}
	c.Fixed = Fixed{
		Listen: *p.Listen, AdminListen: *p.AdminListen, TLS: c.Certificate != nil, Store: *p.Store, StoreSize: Value(p.StoreSize),
		ResponsesSize: *p.ResponsesSize, ClientTimeout: time.Duration(*p.ClientTimeout), LogFormat: *p.LogFormat,
	}
	return c, errors.Join(c.LogLevel.UnmarshalText([]byte(*p.LogLevel)), c.Proxy.Validate())
}

// checkProcess refuses a budget that was asked for and cannot be kept. The
// default one grows with the largest body.
func (s *source) checkProcess(p Process, askedBudget *Size) error {
	switch {
	case *p.Listen == *p.AdminListen && !strings.HasSuffix(string(*p.Listen), ":0"):
		return s.blame("admin_listen", fmt.Errorf("clients connect at %s too: give each listener its own port", *p.Listen), p.AdminListen, p.Listen)
	case *p.MaxBody > largestBody:
		return s.blame("max_body", fmt.Errorf("%s is too large: the most is %s", p.MaxBody, largestBody), p.MaxBody)
	case askedBudget != nil && *askedBudget < 3**p.MaxBody:
		return s.blame("body_budget", fmt.Errorf("%s cannot hold one request of %s while it is read: raise it to %s, or lower the largest body",
			askedBudget, p.MaxBody, 3**p.MaxBody), askedBudget)
	}
	return nil
}

func (s *source) certificate(p Process) (*tls.Certificate, error) {
	switch {
	case p.TLSCert == nil && p.TLSKey == nil:
		return nil, nil
	case p.TLSKey == nil:
		return nil, s.blame("tls_cert", errors.New("a certificate needs its key: set --tls-key or tls_key too"), p.TLSCert)
	case p.TLSCert == nil:
		return nil, s.blame("tls_key", errors.New("a key needs its certificate: set --tls-cert or tls_cert too"), p.TLSKey)
	}
	chain, err := s.contents("tls_cert", p.TLSCert)
	if err != nil {
		return nil, err
	}
	key, err := s.contents("tls_key", p.TLSKey)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	return &certificate, s.blame("tls_cert", err, p.TLSCert)
}

func (s *source) adminToken(p Process) (token Token, err error) {
	switch {
	case p.AdminTokenFile == nil:
		return Value(p.AdminToken), nil
	case p.AdminToken != nil:
		return "", s.blame("admin_token_file", errors.New("the token itself is given too: keep one of the two"), p.AdminTokenFile)
	}
	text, err := s.contents("admin_token_file", p.AdminTokenFile)
	if err == nil {
		err = s.blame("admin_token_file", token.UnmarshalText(text), p.AdminTokenFile)
	}
	return token, err
}

// contents reads the file that a setting names.
func (s *source) contents(key string, path *Path) ([]byte, error) {
	text, err := input.ReadFile(string(*path), maxFileSize)
	return []byte(text), s.blame(key, err, path)
}
