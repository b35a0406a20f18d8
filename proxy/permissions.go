package proxy

import (
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
)

// permissions say what we may do with one turn. They are decided once, at the
// door, from the config and the request's headers.
type permissions struct {
	// intervene is false in report mode: nothing is refused, and the reply goes as it came.
	intervene bool
	// edit is false in report mode too, and for a body that is signed: nothing is changed, resent or learnt.
	edit bool
	// send is false in a dry run.
	send bool

	findRepairs    bool // without edit, they are only reported
	healOverflow   bool // the client has not asked for an overflow to be relayed
	useCheckpoints bool // those that exist
	repair         bool
	compact        bool
}

// permissionsOf refuses a value of X-Turnmend-Skip that we do not know, since
// the client would take it that its request was left alone.
func permissionsOf(u *Upstream, header http.Header) (permissions, error) {
	skipsRepairs, skipsCompaction, understood := skipped(header)
	if !understood && !u.Report {
		return permissions{}, apierror.InvalidSkip
	}
	may := permissions{
		intervene: !u.Report, edit: !u.Report && !isSigned(header), send: !wantsDryRun(header),
		findRepairs: !skipsRepairs, healOverflow: !skipsCompaction, useCheckpoints: !u.NoCompaction && !skipsCompaction,
	}
	may.repair = may.edit && may.findRepairs
	may.compact = may.edit && may.useCheckpoints
	return may, nil
}

// forSummary leaves out the client's wishes for its one request.
func (may permissions) forSummary() permissions {
	return permissions{intervene: may.intervene, edit: may.edit, send: true, findRepairs: true, repair: may.edit, healOverflow: true}
}

func skipped(header http.Header) (repairs, compaction, understood bool) {
	understood = true
	for _, value := range header["X-Turnmend-Skip"] {
		for word := range strings.SplitSeq(strings.ToLower(value), ",") {
			switch strings.TrimSpace(word) {
			case "":
			case "repairs":
				repairs = true
			case "compaction":
				compaction = true
			case "all":
				repairs = true
				compaction = true
			default:
				understood = false
			}
		}
	}
	return repairs, compaction, understood
}

func isSigned(header http.Header) bool {
	return strings.HasPrefix(header.Get("Authorization"), "AWS4-")
}

// wantsDryRun takes any value but a plain no for a yes: a misspelt one must not cost a real turn.
func wantsDryRun(header http.Header) bool {
	value := strings.TrimSpace(header.Get("X-Turnmend-Dry-Run"))
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}
