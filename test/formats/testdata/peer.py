"""The other end of reference_test.go: Confluent's serializers, fastavro and Google's protobuf.

peer.py FORMAT write REGISTRY prints messages in hex, or writes files. With check in place of write, it compares
those on its input, and the lines of JSON in the folder out, with the same seeded records.
"""
import base64, datetime as dt, decimal, glob, json, os, random, sys, uuid

import fastavro
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.serialization import MessageField, SerializationContext

FORMAT, ACTION, URL = sys.argv[1:]
COUNT, UTC, HERE = 300, dt.timezone.utc, os.path.dirname(__file__)
r, registry = random.Random(1), SchemaRegistryClient({"url": URL})
decimal.getcontext().prec = 60


def integer(bits):
    bits = r.randint(1, bits)
    return r.choice([-(1 << bits - 1), (1 << bits - 1) - 1, r.getrandbits(bits) - (1 << bits - 1)])


def text():
    return "".join(r.choices('a"\\\n\0é漢😀', k=r.choice([0, 1, 5, 700])))


def moment(unit):
    return dt.datetime(1, 1, 2, tzinfo=UTC) + dt.timedelta(microseconds=r.randrange(315 * 10**15) // unit * unit)


def number(digits, scale):
    return decimal.Decimal(r.randrange(-(10 ** r.randint(1, digits)) + 1, 10 ** r.randint(1, digits))).scaleb(-scale)


def logical(kind, meaning, **more):
    return {"type": kind, "logicalType": meaning, **more}


def node(depth=0):
    return {"n": integer(32), "next": node(depth + 1) if r.random() < 0.6 and depth < 5 else None}


FIELDS = {
    "b": ("boolean", lambda: r.random() < 0.5),
    "i": ("int", lambda: integer(32)),
    "l": ("long", lambda: integer(64)),
    "f": ("float", lambda: r.randrange(-4000, 4000) / 4),
    "d": ("double", lambda: r.uniform(-1, 1) * 10.0 ** r.randint(-300, 300)),
    "s": ("string", text),
    "y": ("bytes", lambda: r.randbytes(r.randrange(9))),
    "x": ({"type": "fixed", "name": "X", "size": 3}, lambda: r.randbytes(3)),
    "e": ({"type": "enum", "name": "E", "symbols": ["A", "B"]}, lambda: r.choice("AB")),
    "n": (logical("bytes", "decimal", precision=38, scale=6), lambda: number(38, 6)),
    "nx": (logical("fixed", "decimal", name="NX", size=8, precision=18, scale=2), lambda: number(18, 2)),
    "id": (logical("string", "uuid"), lambda: uuid.UUID(int=r.getrandbits(128))),
    "day": (logical("int", "date"), lambda: moment(1).date()),
    "tms": (logical("int", "time-millis"), lambda: moment(1000).time()),
    "tus": (logical("long", "time-micros"), lambda: moment(1).time()),
    "ms": (logical("long", "timestamp-millis"), lambda: moment(1000)),
    "us": (logical("long", "timestamp-micros"), lambda: moment(1)),
    "local": (logical("long", "local-timestamp-micros"), lambda: moment(1).replace(tzinfo=None)),
    "u": (["null", "string", "long", {"type": "array", "items": "E"}], lambda: r.choice([None, "7", 7, ["A"]])),
    "a": ({"type": "array", "items": ["long", "null"]}, lambda: [r.choice([None, 1]) for _ in range(r.choice([0, 2, 200]))]),
    "m": ({"type": "map", "values": "string"}, lambda: {text(): text() for _ in range(r.randrange(3))}),
    "list": ({"type": "record", "name": "Node", "fields": [
        {"name": "n", "type": "int"}, {"name": "next", "type": ["null", "Node"]}]}, node),
}
SCHEMA = {"type": "record", "name": "peer.All", "fields": [{"name": n, "type": t} for n, (t, _) in FIELDS.items()]}


def same(want, got, where):
    """Compares a Python value with what Weir printed of it."""
    if isinstance(want, dict):
        assert want.keys() == got.keys(), (where, want, got)
        return [same(want[k], got[k], f"{where}.{k}") for k in want]
    if isinstance(want, list):
        return [same(w, g, where) for w, g in zip(want, got, strict=True)]
    read = {bytes: base64.b64decode, uuid.UUID: uuid.UUID, float: float}.get(type(want), getattr(type(want), "fromisoformat", None))
    assert want == (read(got) if read else got), (where, want, got)


def check_printed(records):
    lines = [line for name in sorted(glob.glob("out/part-*")) for line in open(name, encoding="utf-8")]
    same(records, [json.loads(line, parse_float=decimal.Decimal) for line in lines], "printed")


def exchange(records, serialize, deserialize):
    if ACTION == "write":
        for record in records:
            print(serialize(record, SerializationContext("in", MessageField.VALUE)).hex())
        sys.exit()
    back = [deserialize(bytes.fromhex(line), SerializationContext("out", MessageField.VALUE)) for line in sys.stdin]
    for want, got in zip(records, back, strict=True):
        assert want == got, (want, got)


def avro_records():
    return [{name: make() for name, (_, make) in FIELDS.items()} for _ in range(COUNT)]


def avro():
    from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
    records = avro_records()
    exchange(records, AvroSerializer(registry, json.dumps(SCHEMA)), AvroDeserializer(registry))
    check_printed(records)


def files():
    records, codecs = avro_records(), ["bzip2", "deflate", "null", "snappy", "zstandard"]
    if ACTION == "write":
        os.mkdir("given")
        for codec in codecs:
            with open(f"given/{codec}.avro", "wb") as out:
                fastavro.writer(out, SCHEMA, records, codec)
        return
    check_printed(records * len(codecs))
    for folder in ["None", "Gzip", "Snappy", "Zstd"]:
        back = [record for name in sorted(glob.glob(folder + "/part-*")) for record in fastavro.reader(open(name, "rb"))]
        for want, got in zip(records * len(codecs), back, strict=True):
            # The schema was inferred from values, in which a UUID is text.
            assert want | {"id": str(want["id"])} == got, (want, got)


def protobuf():
    import grpc_tools.protoc
    from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
    tools = os.path.dirname(grpc_tools.__file__)
    paths = [HERE, tools + "/_proto", tools + "/..", HERE + "/../../../table/formats/protobuf/builtin"]
    assert not grpc_tools.protoc.main(["protoc", *["-I" + p for p in paths], "--include_imports", "-oset.pb", "order.proto"])
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(open("set.pb", "rb").read()).file:
        pool.Add(file)
    Order = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))

    def order():
        at, due, cents, extra = moment(1), moment(1).date(), r.randrange(128, 32768) * r.choice([1, -1]), {"k": [0.5, None, text()]}
        plain = {
            "id": integer(64), "state": r.choice(["NEW", "PAID"]), "weight": r.choice([None, 0.0, 1.25]), "token": r.randbytes(2),
            "lines": [{"sku": text(), "count": integer(32)} for _ in range(r.randrange(3))], "card": None, "account": None,
        } | r.choice([{}, {"card": text()}, {"account": r.getrandbits(64)}])
        notes, coupon = {integer(32): text() for _ in range(r.randrange(3))}, r.choice([None, "", "c"])
        since = at - dt.datetime(1970, 1, 1, tzinfo=UTC)
        m = Order(**plain, notes=notes, coupon=None if coupon is None else {"value": coupon}, wait={"seconds": -90},
                  at={"seconds": since // dt.timedelta(seconds=1), "nanos": at.microsecond * 1000},
                  due={"year": due.year, "month": due.month, "day": due.day},
                  total={"value": cents.to_bytes(2, "big", signed=True) if cents != -128 else b"\x80", "scale": 2})
        m.extra.update(extra)
        return m, plain | {"notes": {str(k): v for k, v in notes.items()}, "coupon": coupon, "wait": "-1m30s", "at": at,
                           "due": due, "total": decimal.Decimal(cents).scaleb(-2), "extra": extra}

    messages, printed = zip(*[order() for _ in range(COUNT)])
    exchange(messages, ProtobufSerializer(Order, registry), ProtobufDeserializer(Order))
    check_printed(list(printed))


globals()[FORMAT]()
