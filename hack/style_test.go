package hack_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rule is one that golangci-lint has no linter for.
type rule struct {
	advice string
	// home is the folder that may break it, if one may.
	home string
	// example breaks it.
	example  string
	brokenBy func(ast.Node) bool
}

var rules = []rule{
	{"give the statement its own line", "", "if s.x = f(); s.x {}", hidesStatement},
	{"use an if, and not a map of bool", "", "_ = map[bool]int{}", func(n ast.Node) bool {
		m, ok := n.(*ast.MapType)
		return ok && types.ExprString(m.Key) == "bool"
	}},
	{"ask drains.StateOf or drains.ActionOf", "internal/model/drains", "_ = p == v1alpha1.PhaseFailed", comparesWith(`^v1alpha1\.(Phase|Then)[A-Z]`)},
	{"call Decide", "pkg/function", "f.Plan(ctx, r, req, now)", calls("Plan", 4)},
	{"call safety.Request.Frozen", "internal/safety", "all.Blocking(node, work, now)", calls("Blocking", 3)},
}

// hidesStatement allows only a declaration in a header.
func hidesStatement(n ast.Node) bool {
	var header ast.Stmt
	switch s := n.(type) {
	case *ast.IfStmt:
		header = s.Init
	case *ast.SwitchStmt:
		header = s.Init
	}
	assignment, assigns := header.(*ast.AssignStmt)
	return header != nil && (!assigns || assignment.Tok != token.DEFINE)
}

func comparesWith(pattern string) func(ast.Node) bool {
	matches := func(e ast.Expr) bool { return regexp.MustCompile(pattern).MatchString(types.ExprString(e)) }
	return func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			return (n.Op == token.EQL || n.Op == token.NEQ) && (matches(n.X) || matches(n.Y))
		case *ast.CaseClause:
			return slices.ContainsFunc(n.List, matches)
		}
		return false
	}
}

func calls(method string, arguments int) func(ast.Node) bool {
	return func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && len(call.Args) == arguments && strings.HasSuffix(types.ExprString(call.Fun), "."+method)
	}
}

func breaches(t *testing.T, path string, source any) (found []string) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, 0)
	require.NoError(t, err)
	for n := range ast.Preorder(file) {
		for _, r := range rules {
			if r.brokenBy(n) && filepath.Dir(path) != "../"+r.home {
				found = append(found, positions.Position(n.Pos()).String()+": "+r.advice)
			}
		}
	}
	return found
}

func TestTheProductKeepsItsStyle(t *testing.T) {
	for _, r := range rules {
		require.Len(t, breaches(t, "example.go", "package p; func f() {"+r.example+"}"), 1, r.example)
	}
	for _, folder := range []string{"cmd", "functions", "internal", "pkg"} {
		require.NoError(t, filepath.WalkDir("../"+folder, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !strings.Contains(path, "zz_generated") {
				assert.Empty(t, breaches(t, path, nil))
			}
			return err
		}))
	}
}
