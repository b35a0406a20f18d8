package credential

import (
	"slices"
	"strings"
)

// The cookies that CDNs and load balancers set, in lower case. A client gains
// and changes them in the middle of a conversation.
var (
	routingCookies        = []string{"awselb", "awselbcors", "aws-waf-token", "cf_clearance", "gclb", "gcilb", "__oailb", "route", "routeid", "serverid", "srv_id", "ingresscookie", "ak_bmsc", "_abck"}
	routingCookiePrefixes = []string{"__cf", "_cfuvid", "cf_chl_", "awsalb", "aslbsa", "bigipserver", "bm_", "incap_ses_", "visid_incap_", "nlbi_"}
	routingCookieWords    = []string{"affinity", "sticky"}
)

// ownCookies returns the cookies that may be credentials, in an order of its own.
func ownCookies(lines []string) []string {
	var cookies []string
	for _, line := range lines {
		for cookie := range strings.SplitSeq(line, ";") {
			cookie = strings.TrimSpace(cookie)
			name, _, _ := strings.Cut(cookie, "=")
			if cookie != "" && !isRoutingCookie(strings.ToLower(name)) {
				cookies = append(cookies, cookie)
			}
		}
	}
	slices.Sort(cookies)
	return cookies
}

func isRoutingCookie(name string) bool {
	hasPrefix := slices.ContainsFunc(routingCookiePrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	hasWord := slices.ContainsFunc(routingCookieWords, func(word string) bool { return strings.Contains(name, word) })
	return hasPrefix || hasWord || slices.Contains(routingCookies, name)
}
