import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import {
  type AttributeProtoSchema,
  AttributeProto_AttributeType as AttributeType,
  TensorProto_DataType as DataType,
  ModelProtoSchema,
  type NodeProtoSchema,
  TensorProto_DataLocation,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from "onnx-buf";
import { type AnyData, bytesOf, type Tensor } from "./tensor.js";

export { DataType };
/** An axis whose length is known only when the graph runs. */
export const ANY = -1;

/** A bare number is an integer attribute. */
export type Attributes = Record<string, number | readonly number[] | { float: number }>;

type Constant = MessageInitShape<typeof TensorProtoSchema>;

/** Shapes and axes must stay in the model, where they are read as it loads. */
const FEWEST_EXTERNAL_BYTES = 1024;
const CONTRIB = "com.microsoft";
const DATA_TYPES: Record<AnyData[typeof Symbol.toStringTag], DataType> = {
  Float32Array: DataType.FLOAT,
  Int32Array: DataType.INT32,
  BigInt64Array: DataType.INT64,
  Int8Array: DataType.INT8,
  Uint8Array: DataType.UINT8,
};

function toAttribute([name, value]: [string, Attributes[string]]): MessageInitShape<typeof AttributeProtoSchema> {
  if (typeof value === "number") return { name, type: AttributeType.INT, i: BigInt(value) };
  if ("float" in value) return { name, type: AttributeType.FLOAT, f: value.float };
  return { name, type: AttributeType.INTS, ints: value.map(BigInt) };
}

function toValueInfo(
  name: string,
  elemType: DataType,
  dims?: readonly number[],
): MessageInitShape<typeof ValueInfoProtoSchema> {
  const dim = dims?.map((size) => (size === ANY ? {} : { value: { case: "dimValue" as const, value: BigInt(size) } }));
  return { name, type: { value: { case: "tensorType", value: { elemType, shape: dim && { dim } } } } };
}

/** Writes an ONNX model, an operator at a time. Values are known by their names. */
export class OnnxWriter {
  readonly #node: MessageInitShape<typeof NodeProtoSchema>[] = [];
  readonly #initializer: Constant[] = [];
  readonly #input: MessageInitShape<typeof ValueInfoProtoSchema>[] = [];
  readonly #output: MessageInitShape<typeof ValueInfoProtoSchema>[] = [];
  #names = 0;

  input(name: string, dims: readonly number[], type = DataType.FLOAT): string {
    this.#input.push(toValueInfo(name, type, dims));
    return name;
  }

  output(name: string, value: string, dims?: readonly number[]): void {
    this.#node.push({ opType: "Identity", input: [value], output: [name] });
    this.#output.push(toValueInfo(name, DataType.FLOAT, dims));
  }

  constant({ data, dims }: Tensor<AnyData>): string {
    const name = `constant${this.#names++}`;
    const rawData = bytesOf(data) as Uint8Array<ArrayBuffer>;
    this.#initializer.push({ name, dims: dims.map(BigInt), dataType: DATA_TYPES[data[Symbol.toStringTag]], rawData });
    return name;
  }

  scalar(value: number): string {
    return this.constant({ data: Float32Array.of(value), dims: [] });
  }

  /** A shape, or a list of axes. */
  integers(...values: readonly number[]): string {
    return this.constant({ data: BigInt64Array.from(values, BigInt), dims: [values.length] });
  }

  op(type: string, inputs: string[], attributes?: Attributes): string {
    return this.opWithOutputs(1, type, inputs, attributes)[0];
  }

  /** A `type` such as `com.microsoft.BiasGelu` names one of ONNX Runtime's fused operators. */
  opWithOutputs(count: number, type: string, input: string[], attributes: Attributes = {}): string[] {
    const domain = type.startsWith(CONTRIB) ? CONTRIB : "";
    const opType = type.replace(`${CONTRIB}.`, "");
    const output = Array.from({ length: count }, () => `${opType}${this.#names++}`);
    const attribute = Object.entries(attributes).map(toAttribute);
    this.#node.push({ name: output[0], domain, opType, input, output, attribute });
    return output;
  }

  toBytes(): Uint8Array {
    return this.#encode(this.#initializer);
  }

  /** With its large constants in a second file, named `location`. They are not copied, and may then pass 2 GB. */
  toFiles(location: string): [model: Uint8Array, data: Uint8Array[]] {
    const data: Uint8Array[] = [];
    let offset = 0;
    const initializer = this.#initializer.map((constant): Constant => {
      const { rawData, ...rest } = constant;
      if (!rawData || rawData.length < FEWEST_EXTERNAL_BYTES) return constant;
      const externalData = Object.entries({ location, offset, length: rawData.length }).map(([key, value]) => ({
        key,
        value: String(value),
      }));
      data.push(rawData);
      offset += rawData.length;
      return { ...rest, dataLocation: TensorProto_DataLocation.EXTERNAL, externalData } as Constant;
    });
    return [this.#encode(initializer), data];
  }

  #encode(initializer: Constant[]): Uint8Array {
    const model = create(ModelProtoSchema, {
      irVersion: 9n,
      opsetImport: [{ version: 20n }, { domain: CONTRIB, version: 1n }],
      graph: { name: "main", node: this.#node, initializer, input: this.#input, output: this.#output },
    });
    return toBinary(ModelProtoSchema, model);
  }
}
