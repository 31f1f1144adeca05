package kube

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/nodekeeper/nodekeeper/internal/text"
)

// AnnotationUndecodable is never stored. It is added to an object as it is read.
const AnnotationUndecodable = "nodekeeper.io/undecodable"

// DecodeError says why part of one of nodekeeper's own objects could not be decoded, or is nil. That part is missing from the object.
func DecodeError(obj metav1.Object) error {
	if cause := obj.GetAnnotations()[AnnotationUndecodable]; cause != "" {
		return errors.New(cause)
	}
	return nil
}

// dropUndecodable takes the fields that cannot be decoded out of nodekeeper's own objects, and notes that on
// them. Otherwise one such object would fail every list and watch of its kind.
type dropUndecodable struct{ next http.RoundTripper }

// ownPath matches the resource, and the object's name if there is one.
var ownPath = regexp.MustCompile(`/apis/nodekeeper\.io/[^/]+/(?:namespaces/[^/]+/)?([^/]+)(/.+)?$`)

// WrappedRoundTripper lets client-go cancel a request that has timed out.
func (t dropUndecodable) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t dropUndecodable) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	match := ownPath.FindStringSubmatch(req.URL.Path)
	i := slices.IndexFunc(Kinds, func(k Kind) bool { return match != nil && k.Resource == match[1] })
	if err != nil || i < 0 || resp.StatusCode >= http.StatusMultipleChoices || req.Method == http.MethodDelete {
		return resp, err
	}
	body := &rewrittenBody{Closer: resp.Body, values: json.NewDecoder(resp.Body), rewrite: Kinds[i].decodableObject}
	if req.URL.Query().Has("watch") {
		body.rewrite = Kinds[i].decodableEvent
	} else if req.Method == http.MethodGet && match[2] == "" {
		body.rewrite = Kinds[i].decodableList
	}
	resp.Body, resp.ContentLength = body, -1
	return resp, nil
}

// rewrittenBody is a stream of JSON values, each passed through rewrite.
type rewrittenBody struct {
	io.Closer
	values  *json.Decoder
	rewrite func(json.RawMessage) json.RawMessage
	unread  bytes.Reader
}

func (b *rewrittenBody) Read(p []byte) (int, error) {
	if b.unread.Len() == 0 {
		var value json.RawMessage
		if err := b.values.Decode(&value); err != nil {
			return 0, err
		}
		b.unread.Reset(b.rewrite(value))
	}
	return b.unread.Read(p)
}

// jsonObject is a JSON object whose values have not been decoded.
type jsonObject map[string]json.RawMessage

// encode cannot fail, because all that it is given was JSON a moment ago.
func encode[T any](value T) json.RawMessage {
	raw, _ := json.Marshal(value)
	return raw
}

func (k Kind) decodableEvent(raw json.RawMessage) json.RawMessage {
	var event jsonObject
	if json.Unmarshal(raw, &event) != nil || event["object"] == nil || string(event["type"]) == `"ERROR"` {
		return raw
	}
	object := k.decodableObject(event["object"])
	if bytes.Equal(object, event["object"]) {
		return raw
	}
	event["object"] = object
	return encode(event)
}

func (k Kind) decodableList(raw json.RawMessage) json.RawMessage {
	var list jsonObject
	var items []json.RawMessage
	if kjson.Unmarshal(raw, k.NewList()) == nil || json.Unmarshal(raw, &list) != nil || json.Unmarshal(list["items"], &items) != nil {
		return raw
	}
	for i := range items {
		items[i] = k.decodableObject(items[i])
	}
	list["items"] = encode(items)
	return encode(list)
}

func (k Kind) decodableObject(raw json.RawMessage) json.RawMessage {
	var whole jsonObject
	if kjson.Unmarshal(raw, k.New()) == nil || json.Unmarshal(raw, &whole) != nil || whole == nil {
		return raw
	}
	var causes []string
	for _, part := range []string{"spec", "status"} {
		var fields jsonObject
		if err := json.Unmarshal(whole[part], &fields); err != nil && whole[part] != nil {
			causes = append(causes, part+" is not an object")
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if err := kjson.Unmarshal(encode(map[string]jsonObject{part: {name: fields[name]}}), k.New()); err != nil {
				delete(fields, name)
				causes = append(causes, fmt.Sprintf("%s.%s cannot be decoded (%s)", part, name, text.Cause(err)))
			}
		}
		whole[part] = encode(fields)
	}
	obj := k.New()
	if kjson.Unmarshal(encode(whole), obj) != nil {
		return raw
	}
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{AnnotationUndecodable: strings.Join(causes, "; ")}))
	return encode(obj)
}
