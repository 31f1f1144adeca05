package drain_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"sync"
)

// reads returns the last part of the path of each read that is made during do.
func (w world) reads(do func()) (names []string) {
	var mu sync.Mutex
	w.Intercept = func(req *http.Request, send sender) (*http.Response, error) {
		if req.Method == http.MethodGet {
			mu.Lock()
			names = append(names, filepath.Base(req.URL.Path))
			mu.Unlock()
		}
		return send()
	}
	defer func() { w.Intercept = nil }()
	do()
	return names
}

// listsOfDrains returns how often the NodeDrains are listed during do.
func (w world) listsOfDrains(do func()) int {
	return len(slices.DeleteFunc(w.reads(do), func(name string) bool { return name != "nodedrains" }))
}
