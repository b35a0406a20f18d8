package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/internal/credential"
	"github.com/turnmend/turnmend/proxy"
)

// A price is for a million tokens.
type price struct {
	Input      *Amount `key:"input"`
	Cached     *Amount `key:"cached"`
	CacheWrite *Amount `key:"cache_write"`
	Output     *Amount `key:"output"`
}

// resolved takes a provider with no price for cached tokens to give no discount.
func (p price) resolved() proxy.Price {
	resolved := proxy.Price{Input: float64(Value(p.Input)), Cached: float64(Value(p.Input)), Output: float64(Value(p.Output))}
	resolved.CacheWrite = float64(Value(p.CacheWrite))
	if p.Cached != nil {
		resolved.Cached = float64(*p.Cached)
	}
	return resolved
}

func (p price) String() string {
	resolved := p.resolved()
	write := ""
	if p.CacheWrite != nil {
		write = fmt.Sprintf(" cache_write: %v,", resolved.CacheWrite)
	}
	return fmt.Sprintf("{input: %v, cached: %v,%s output: %v}", resolved.Input, resolved.Cached, write, resolved.Output)
}

// An Amount is a sum of money, in any currency.
type Amount float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Amount) UnmarshalText(text []byte) error {
	amount, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if inRange := amount >= 0 && amount < 1e12; err != nil || !inRange {
		return fmt.Errorf("%.64q is not a price: write that of a million tokens as a plain number, such as 1.25", text)
	}
	*a = Amount(amount)
	return nil
}

func (s *source) prices(u *upstream) (map[string]proxy.Price, error) {
	prices := map[string]proxy.Price{}
	for _, model := range slices.Sorted(maps.Keys(u.Prices)) {
		p := u.Prices[model]
		if p.Input == nil || p.Output == nil {
			return nil, s.blame("prices", fmt.Errorf("%q needs both an input and an output price", model), p.Input, p.Output, p.Cached, p.CacheWrite)
		}
		if p.CacheWrite != nil && *p.CacheWrite == 0 && *p.Input > 0 {
			return nil, s.blame("cache_write", errors.New("this is the whole price of a written token: if writes cost nothing extra, give the input price"), p.CacheWrite)
		}
		prices[string(model)] = p.resolved()
	}
	return prices, nil
}

func (s *source) checkClientHeader(u *upstream) error {
	if credential.IsName(string(Value(u.ClientHeader))) {
		return s.blame("client_header", errors.New("this header holds a credential, and a client's name is logged: choose another"), u.ClientHeader)
	}
	return nil
}
