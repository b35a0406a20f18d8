//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// healThenApply sends a history that takes two sends, and then a longer one, which the lesson must get through in one.
func healThenApply(r *rig, tools, history string) error {
	for _, wantSends := range []int64{2, 1} {
		before := r.sends.Load()
		if _, err := r.turn(`"tools":[` + tools + `],"input":[` + history + "]"); err != nil {
			return err
		}
		if sends := r.sends.Load() - before; sends != wantSends {
			return fmt.Errorf("a turn took %d sends, want %d", sends, wantSends)
		}
		history += `,{"role":"assistant","content":"Done."},` + userMessage("Go on.")
	}
	return nil
}

func largeSchema(r *rig, properties int) error {
	r.provide(func(request string) (int, string) {
		if strings.Contains(request, `"oneOf"`) {
			return rejection("Invalid schema for function 'fill': In context=('properties', 'field0'), 'oneOf' is not permitted.")
		}
		if err := expectCount(request, `"anyOf"`, properties); err != nil {
			return wrongRequest(err)
		}
		return http.StatusOK, r.response(message("msg_1", "Done."))
	})
	fields := numbered(properties, `"field#":{"description":"A field.","oneOf":[{"type":"string"},{"$ref":"@/$defs/count"}]}`)
	schema := `{"type":"object","$defs":{"count":{"type":"integer"}},"properties":{` + strings.ReplaceAll(fields, "@", "#") + "}}"
	return healThenApply(r, `{"type":"function","name":"fill","parameters":`+schema+"}", userMessage("Fill it in."))
}

func manyImages(r *rig, images int) error {
	most := images / 2
	r.provide(func(request string) (int, string) {
		left := strings.Count(request, `"input_image"`)
		if left > most {
			return rejection(fmt.Sprintf("Too many images in request. Max is %d.", most))
		}
		if left == 0 {
			return wrongRequest(errors.New("every image is gone"))
		}
		if err := expectCount(request, "Look at this.", images); err != nil {
			return wrongRequest(err)
		}
		return http.StatusOK, r.response(message("msg_1", "Done."))
	})
	step := `{"role":"assistant","content":"Next."},{"role":"user","content":[{"type":"input_text","text":"Look at this."},` +
		`{"type":"input_image","image_url":"data:image/png;base64,iVBORw0KGgo####` + strings.Repeat("A", 20000) + `"}]}`
	return healThenApply(r, "", userMessage("Describe each.")+","+numbered(images, step))
}

// manyStrangers gives each request its own credential, client and model. Every other one is rejected in new words.
func manyStrangers(r *rig, requests int) error {
	for at := range requests {
		// Fingerprints ignore numbers, so the name is spelled in letters.
		name := strings.Map(func(digit rune) rune { return digit - '0' + 'g' }, fmt.Sprint(at))
		status, answer := http.StatusOK, r.response(message("msg_"+name, name))
		if at%2 == 1 {
			status, answer = rejection("The " + name + " gate is shut today.")
		}
		r.provide(func(string) (int, string) { return status, answer })
		reply, err := r.post(name, `{"model":"`+name+`","store":false,"input":"Hello."}`, status)
		if err != nil {
			return err
		}
		if !strings.Contains(reply, name) {
			return fmt.Errorf("%s got another's reply: %.300s", name, reply)
		}
	}
	return nil
}
