//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// longChain builds a chain of so many turns, and measures the next ten. Each
// turn sends the whole chain upstream, so building it is quadratic by nature.
func longChain(r *rig, turns int) error {
	const measured = 10
	parent := "null"
	for at := range turns + measured {
		if at == turns {
			if err := r.startCounting(); err != nil {
				return err
			}
		}
		r.provide(func(request string) (int, string) {
			if err := errors.Join(expectCount(request, "Question", at+1), expectCount(request, "Answer", at)); err != nil {
				return wrongRequest(err)
			}
			return http.StatusOK, r.response(withNumber(message("msg_#", "Answer #."), at))
		})
		reply, err := r.turn(`"previous_response_id":` + parent + `,"input":[` + withNumber(userMessage("Question #."), at) + "]")
		if err != nil {
			return err
		}
		parent = gjson.Get(reply, "id").Raw
	}
	return nil
}

// manyReferences measures a turn that names every item of two earlier responses.
func manyReferences(r *rig, items int) error {
	var references []string
	for response := range 2 {
		id := fmt.Sprintf("msg_%d_%d_#", r.round, response)
		r.provide(func(string) (int, string) {
			return http.StatusOK, r.response(numbered(items/2, message(id, "Answer #. "+kilobyte[:200])))
		})
		if _, err := r.turn(`"input":"Say a lot."`); err != nil {
			return err
		}
		references = append(references, numbered(items/2, `{"type":"item_reference","id":"`+id+`"}`))
	}
	if err := r.startCounting(); err != nil {
		return err
	}
	r.provide(func(request string) (int, string) {
		if err := expectCount(request, "Answer", items/2*2); err != nil {
			return wrongRequest(err)
		}
		return http.StatusOK, r.response("")
	})
	_, err := r.turn(`"input":[` + userMessage("Say a lot.") + "," + strings.Join(references, ",") + "," + userMessage("Go on.") + "]")
	return err
}
