// Package complaint forwards to package rejection.
package complaint

import "github.com/turnmend/turnmend/diagnostics/rejection"

// BadFormat is [rejection.BadFormat].
const BadFormat = rejection.BadFormat
