package proxy_test

import "testing"

func TestOnlyASelfHostedServersFirstTurnIsStoredUnasked(t *testing.T) {
	stored := openStore(t, t.TempDir())
	withStore := func(r *rig) { r.options.Store = stored }
	provider := play(saying("a", ""), saying("b", ""), saying("c", ""))
	address := serve(t, provider)
	startAt(t, address, profile("llamacpp"), withStore).turn(chained("", "One")).ok()
	startAt(t, address, profile("openrouter"), withStore).turn(chained("", "Two")).ok()

	restarted := startAt(t, address, profile("llamacpp"), withStore)
	restarted.turn(chained("resp_b", "Three")).refused(400, "previous_response_not_found")
	restarted.turn(chained("resp_a", "Three")).ok()
	equal(t, "the request", heard(provider.last()), ":One,a,Three")
}
