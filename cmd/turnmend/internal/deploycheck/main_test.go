package deploycheck_test

import (
	"log"
	"os"
	"testing"
)

// TestMain lets the tests name each file as an operator in deploy/ would.
func TestMain(m *testing.M) {
	if err := os.Chdir("../../../../deploy"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
