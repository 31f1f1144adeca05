package screen

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLastColumnWrapsUnderItself(t *testing.T) {
	var out strings.Builder
	(&Screen{Out: &out, Width: 32}).Table(0, [][]Cell{{Text("a"), Text("one two three four five six seven")}, {Text("bbb"), Text("")}})
	assert.Equal(t, "a    one two three four five six\n     seven\nbbb\n", out.String())
}

func TestTextAfterLongNamesStartsOnItsOwnLine(t *testing.T) {
	var out strings.Builder
	(&Screen{Out: &out, Width: 32}).Table(0, [][]Cell{{Text("ip-10-0-0-1.ec2.internal"), Text("one two three")}})
	assert.Equal(t, "ip-10-0-0-1.ec2.internal\n      one two three\n", out.String())
}

func TestColourIsOnlyForATerminalThatWantsIt(t *testing.T) {
	var plain, coloured strings.Builder
	New(&plain).Line(0, Bad.Of("no"))
	(&Screen{Out: &coloured, Width: 80, Colour: true}).Line(0, Bad.Of("no\x1b[2J"))
	assert.Equal(t, "no\n", plain.String())
	assert.Equal(t, "\x1b[31mno\ufffd[2J\x1b[0m\n", coloured.String())
}

func TestRedrawGoesBackOverWhatItDrewAndStaysOnTheScreen(t *testing.T) {
	var out strings.Builder
	s, row := &Screen{Out: &out, Width: 12, Height: 3}, []Cell{Text("n1"), Text("a long thing to tell")}
	s.Redraw([][]Cell{row})
	out.Reset()
	s.Redraw([][]Cell{row, row, row})
	assert.Equal(t, "\r\x1b[1A\x1b[?7l\x1b[Kn1  a long …\n\x1b[Kand 2 more\n\x1b[J\x1b[?7h", out.String())
}
