package iceberg

import (
	"encoding/json"
	"fmt"

	"github.com/twmb/avro"
)

// The Avro schemas of manifests and of their lists. Readers find the fields by their ids.

type object = map[string]any

func required(id int, name string, t any) object {
	return object{"field-id": id, "name": name, "type": t}
}

func optional(id int, name string, t any) object {
	return object{"field-id": id, "name": name, "type": []any{"null", t}, "default": nil}
}

func record(name string, fields ...object) object {
	return object{"type": "record", "name": name, "fields": append([]object{}, fields...)}
}

func array(elementID int, element any) object {
	return object{"type": "array", "element-id": elementID, "items": element}
}

// byColumn is a map whose keys are the ids of columns. The id of its values follows that of its keys.
func byColumn(keyID int, value string) object {
	entry := record(fmt.Sprintf("k%d_v%d", keyID, keyID+1), required(keyID, "key", "int"), required(keyID+1, "value", value))
	return object{"type": "array", "logicalType": "map", "items": entry}
}

func parseAvro(schema object) (*avro.Schema, error) {
	text, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	return avro.Parse(string(text))
}

func listSchema() (*avro.Schema, error) {
	return parseAvro(record("manifest_file",
		required(500, "manifest_path", "string"),
		required(501, "manifest_length", "long"),
		required(502, "partition_spec_id", "int"),
		required(517, "content", "int"),
		required(515, "sequence_number", "long"),
		required(516, "min_sequence_number", "long"),
		required(503, "added_snapshot_id", "long"),
		required(504, "added_files_count", "int"),
		required(505, "existing_files_count", "int"),
		required(506, "deleted_files_count", "int"),
		required(512, "added_rows_count", "long"),
		required(513, "existing_rows_count", "long"),
		required(514, "deleted_rows_count", "long"),
		optional(507, "partitions", array(508, record("r508",
			required(509, "contains_null", "boolean"),
			optional(518, "contains_nan", "boolean"),
			optional(510, "lower_bound", "bytes"),
			optional(511, "upper_bound", "bytes"),
		))),
		optional(519, "key_metadata", "bytes"),
	))
}

func entrySchema(partitioners []partitioner) (*avro.Schema, error) {
	var partition []object
	for _, p := range partitioners {
		partition = append(partition, optional(p.field.ID, avroName(p.field), avroType(p.field)))
	}
	return parseAvro(record("manifest_entry",
		required(0, "status", "int"),
		optional(1, "snapshot_id", "long"),
		optional(3, "sequence_number", "long"),
		optional(4, "file_sequence_number", "long"),
		required(2, "data_file", record("r2",
			required(134, "content", "int"),
			required(100, "file_path", "string"),
			required(101, "file_format", "string"),
			required(102, "partition", record("r102", partition...)),
			required(103, "record_count", "long"),
			required(104, "file_size_in_bytes", "long"),
			optional(109, "value_counts", byColumn(119, "long")),
			optional(110, "null_value_counts", byColumn(121, "long")),
			optional(137, "nan_value_counts", byColumn(138, "long")),
			optional(125, "lower_bounds", byColumn(126, "bytes")),
			optional(128, "upper_bounds", byColumn(129, "bytes")),
			optional(135, "equality_ids", array(136, "int")),
		)),
	))
}

// avroName spells a partition field's name with the characters that Avro allows, as Apache's writers do.
func avroName(f Field) string {
	var name []byte
	for i, r := range f.Name {
		isDigit := r >= '0' && r <= '9'
		isLower := r >= 'a' && r <= 'z'
		isUpper := r >= 'A' && r <= 'Z'
		switch {
		case r == '_', isLower, isUpper, isDigit && i > 0:
			name = append(name, byte(r))
		case isDigit:
			name = append(name, '_', byte(r))
		default:
			name = fmt.Appendf(name, "_x%X", r)
		}
	}
	return string(name)
}

func avroType(f Field) any {
	fixed := func(size int) object { return object{"type": "fixed", "name": fmt.Sprint("f", f.ID), "size": size} }
	switch t := f.Type; t.Kind {
	case Date:
		return object{"type": "int", "logicalType": "date"}
	case Time:
		return object{"type": "long", "logicalType": "time-micros"}
	case Timestamp, TimestampTZ:
		return object{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": t.Kind == TimestampTZ}
	case Binary:
		return "bytes"
	case Fixed:
		return fixed(t.Length)
	case UUID:
		id := fixed(16)
		id["logicalType"] = "uuid"
		return id
	case Decimal:
		decimal := fixed(decimalSize(t.Precision))
		decimal["logicalType"], decimal["precision"], decimal["scale"] = "decimal", t.Precision, t.Scale
		return decimal
	}
	return f.Type.String()
}

func avroValue(v Value, t Type) any {
	switch {
	case !v.Present:
		return nil
	case t.Kind == Boolean:
		return v.N != 0
	case t.isFloating():
		return v.float()
	case t.Kind == String:
		return v.Bytes
	case t.Kind == Decimal:
		return v.padded(decimalSize(t.Precision))
	case t.holdsBytes():
		return []byte(v.Bytes)
	}
	return v.N
}
