package codec

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
)

// encode appends the value at ptr.
func (p *plan) encode(dst []byte, ptr unsafe.Pointer, depth int) ([]byte, error) {
	switch p.kind {
	case kindBool:
		if *(*bool)(ptr) {
			return append(dst, cborTrue), nil
		}
		return append(dst, cborFalse), nil
	case kindFloat32:
		return binary.BigEndian.AppendUint32(append(dst, cborFloat32), *(*uint32)(ptr)), nil
	case kindFloat64:
		return binary.BigEndian.AppendUint64(append(dst, cborFloat64), math.Float64bits(*(*float64)(ptr))), nil
	case kindString:
		return appendString(dst, *(*string)(ptr)), nil
	case kindByteArray:
		return appendBytes(dst, unsafe.Slice((*byte)(ptr), p.len)), nil
	case kindTime:
		return appendTime(dst, *(*time.Time)(ptr)), nil
	case kindBigInt, kindBinary, kindCBOR:
		return p.encodeOwn(dst, ptr)
	case kindStruct, kindTuple:
		return p.encodeStruct(dst, ptr, depth)
	case kindArray:
		return p.encodeElements(dst, ptr, depth)
	case kindBytes, kindSlice, kindMap, kindPointer:
		return p.encodeReference(dst, ptr, depth+1)
	default:
		n, negative := loadInteger(p.kind, ptr)
		return appendInteger(dst, n, negative), nil
	}
}

func (p *plan) encodeStruct(dst []byte, ptr unsafe.Pointer, depth int) (_ []byte, err error) {
	named, major := p.kind == kindStruct, majorArray
	if named {
		major = majorMap
	}
	dst = AppendHead(dst, major, uint64(len(p.fields)))
	for i := range p.fields {
		f := &p.fields[i]
		if named {
			dst = append(dst, f.label...)
		}
		switch at := unsafe.Add(ptr, f.offset); f.plan.kind {
		case kindInt64: // the commonest kinds skip a call
			dst = AppendInt(dst, *(*int64)(at))
		case kindString:
			dst = appendString(dst, *(*string)(at))
		default:
			dst, err = f.plan.encode(dst, at, depth)
			if err != nil {
				return nil, inField(f.name, err)
			}
		}
	}
	return dst, nil
}

func (p *plan) encodeElements(dst []byte, ptr unsafe.Pointer, depth int) (_ []byte, err error) {
	first, n := p.elements(ptr)
	dst = AppendHead(dst, majorArray, uint64(n))
	for i := 0; i < n && err == nil; i++ {
		dst, err = p.elem.encode(dst, p.elem.index(first, i), depth)
	}
	return dst, err
}

func (p *plan) encodeReference(dst []byte, ptr unsafe.Pointer, depth int) ([]byte, error) {
	switch {
	case isNil(ptr):
		return append(dst, cborNull), nil
	case p.kind == kindBytes:
		return appendBytes(dst, *(*[]byte)(ptr)), nil
	case depth > maxDepth:
		return nil, errTooDeep
	case p.kind == kindSlice:
		return p.encodeElements(dst, ptr, depth)
	case p.kind == kindMap:
		return p.encodeMap(dst, ptr, depth)
	}
	start := len(dst)
	dst, err := p.elem.encode(dst, *(*unsafe.Pointer)(ptr), depth)
	if err == nil && dst[start] == cborNull {
		dst[start] = cborUndefined
	}
	return dst, err
}

func (p *plan) encodeMap(dst []byte, ptr unsafe.Pointer, depth int) (_ []byte, err error) {
	dst = AppendHead(dst, majorMap, uint64(p.at(ptr).Len()))
	for key, value := range p.entries(ptr) {
		dst, err = p.key.encode(dst, key, depth)
		if err != nil {
			return nil, err
		}
		dst, err = p.elem.encode(dst, value, depth)
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (p *plan) encodeOwn(dst []byte, ptr unsafe.Pointer) ([]byte, error) {
	v := p.methods(ptr)
	if p.kind == kindBigInt {
		item, err := cbor.Marshal(v)
		return append(dst, item...), err
	}
	if p.kind == kindCBOR {
		return appendOwnCBOR(dst, v.(cbor.Marshaler))
	}
	if appender, ok := v.(encoding.BinaryAppender); ok {
		start := len(dst)
		dst, err := appender.AppendBinary(dst)
		if err != nil {
			return nil, err
		}
		var head [9]byte
		return slices.Insert(dst, start, AppendHead(head[:0], majorBytes, uint64(len(dst)-start))...), nil
	}
	data, err := v.(encoding.BinaryMarshaler).MarshalBinary()
	return appendBytes(dst, data), err
}

func appendOwnCBOR(dst []byte, v cbor.Marshaler) ([]byte, error) {
	if appender, ok := v.(interface{ AppendCBOR(dst []byte) []byte }); ok {
		return appender.AppendCBOR(dst), nil
	}
	item, err := v.MarshalCBOR()
	if err != nil {
		return nil, err
	}
	if err := library.Wellformed(item); err != nil {
		return nil, fmt.Errorf("its MarshalCBOR did not return one CBOR item: %w", err)
	}
	return append(dst, item...), nil
}
