package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/responses"
)

type unsealCommand struct {
	Store  *config.Location `placeholder:"DIR" help:"The store whose key file is read, unless TURNMEND_KEYS or TURNMEND_KEYS_FILE is set. Default: the user's state directory."`
	Config config.Path      `placeholder:"FILE" help:"A config file that names the store."`
	requestFiles
}

func (*unsealCommand) Help() string {
	return `The result works without turnmend. It needs only the keys, so it can run beside a live server.

Examples:

	turnmend unseal < request.json > plain.json
	turnmend unseal --store /var/lib/turnmend request.json --output request.json`
}

func (c *unsealCommand) Run(term terminal) error {
	request, err := c.read(term)
	if err != nil {
		return err
	}
	plain, err := c.unseal(request)
	switch {
	case errors.Is(err, compaction.ErrChanged):
		return fmt.Errorf("%w: use a copy of the request with the item as the client got it", err)
	case errors.Is(err, compaction.ErrNewerVersion):
		return fmt.Errorf("%w: upgrade from %s", err, version())
	case err != nil:
		return err
	case plain == request:
		fmt.Fprintln(term.err, "The request holds no compaction item of turnmend's, and is unchanged.")
	}
	return c.write(term, plain)
}

// unseal looks for keys only if the request needs one.
func (c *unsealCommand) unseal(request *responses.Request) (*responses.Request, error) {
	var keyless *compaction.Sealer
	plain, err := keyless.Unseal(request, nil)
	if !errors.Is(err, compaction.ErrUnknownKey) {
		return plain, err
	}
	keys, origin, err := c.keys()
	if err != nil {
		return nil, err
	}
	sealer, err := compaction.NewSealer(keys...)
	if err != nil {
		return nil, err
	}
	plain, err = sealer.Unseal(request, nil)
	if errors.Is(err, compaction.ErrUnknownKey) {
		err = fmt.Errorf("%w (from %s): list the key that sealed it in %s or %s", err, origin, keysVariable, keysFileVariable)
	}
	return plain, err
}

func (c *unsealCommand) keys() (keys [][]byte, origin string, err error) {
	keys, origin, err = environmentKeys()
	if err != nil || len(keys) > 0 {
		return keys, origin, err
	}
	location, err := config.StoreLocation(string(c.Config), c.Store)
	if err != nil {
		return nil, "", err
	}
	if !location.IsDirectory() {
		return nil, "", fmt.Errorf("the store %s has no key file: set %s as the server has it", location, keysVariable)
	}
	keys, err = keyring.Load(string(location))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no %s in %s: give --store the server's directory, or set %s", keyring.FileName, location, keysVariable)
	}
	return keys, "the key file in " + location.String(), err
}
