// One run of a shader, and the WGSL that joins its files to its views and its arguments.
import type { Shader } from "../../../device/webgpu/protocol.js";
import type { View } from "../../program.js";

/**
 * How a shader reaches a view, whose name becomes a function that reads it. One that is written also gets `set_name`,
 * and `has_name` says whether it is there.
 * - A WGSL type: `name(at)` gives one of those.
 * - `fours`: `name(at, apart, count)` gives four floats, with zeros after the first `count`.
 * - `aligned` is the same in one load, where `at` and `count` are multiples of four and `apart` is 1.
 */
export type Access = "f32" | "i32" | "u32" | "vec4u" | "Unit" | "fours" | "aligned";

/** `page` picks one buffer of a kept memory that has several. */
export type Binding = [access: Access, view: (Pick<View, "memory" | "offset"> & { page?: number }) | undefined];

export interface Launch {
  /** Of shaders/tensor. */
  files: string[];
  /** WGSL that must come first. */
  header?: string;
  constants: Record<string, number | boolean>;
  writes: Record<string, Binding>;
  reads: Record<string, Binding>;
  /** The fields of `args`, by their types: u32, f32 and vec4u. */
  counts: Record<string, number>;
  factors?: Record<string, number>;
  axes?: Record<string, readonly number[]>;
  groups: number;
  /** Roughly the multiply-adds that one workgroup takes. */
  groupCost: number;
}

/** What reading or writing one number costs, in multiply-adds. */
export const MOVE = 40;
const ABSENT = 2 ** 32 - 1;
const FOUR_WORDS: Access[] = ["aligned", "vec4u"];
const LANES = [0, 1, 2, 3];

export function pieces(count: number, size: number): number {
  return Math.ceil(count / size);
}

/** `aligned` if all these views can be read four at a time along their last axis, in runs of `width`. */
export function accessFor(views: readonly (View | undefined)[], width?: number): Access {
  const isAligned = ({ offset, dims, strides }: View): boolean =>
    strides.at(-1) === 1 &&
    [offset, width ?? dims[dims.length - 1]].every((count) => count % 4 === 0) &&
    strides.slice(0, -1).every((stride, axis) => stride % 4 === 0 || dims[axis] === 1);
  return views.every((view) => !view || isAligned(view)) ? "aligned" : "fours";
}

function accessors(name: string, access: Access): [type: string, read: string, write: string] {
  const start = `args.${name}_offset`;
  const four = "at: u32, apart: u32, count: u32";
  const lanes = (use: (lane: number, own: string) => string): string =>
    LANES.map(
      (lane) => `if (count > ${lane}u) { ${use(lane, `${name}_data[${start} + at + ${lane}u * apart]`)}; }`,
    ).join(" ");
  if (access === "fours") {
    return [
      "f32",
      `fn ${name}(${four}) -> vec4f { var v: vec4f; ${lanes((lane, own) => `v[${lane}] = ${own}`)} return v; }`,
      `fn set_${name}(${four}, v: vec4f) { ${lanes((lane, own) => `${own} = v[${lane}]`)} }`,
    ];
  }
  if (access === "aligned") {
    const own = `${name}_data[${start} + at / 4u]`;
    return [
      "vec4f",
      `fn ${name}(${four}) -> vec4f { if (count > 0u) { return ${own}; } return vec4f(); }`,
      `fn set_${name}(${four}, v: vec4f) { if (count > 0u) { ${own} = v; } }`,
    ];
  }
  const own = `${name}_data[${start} + at]`;
  return [
    access,
    `fn ${name}(at: u32) -> ${access} { return ${own}; }`,
    `fn set_${name}(at: u32, v: ${access}) { ${own} = v; }`,
  ];
}

export function bindingsOf({ writes, reads }: Launch): [name: string, Binding][] {
  return [...Object.entries(writes), ...Object.entries(reads)];
}

function sourceOf(launch: Launch): string {
  const { header = "", constants, writes, counts, factors = {}, axes = {} } = launch;
  const bindings = bindingsOf(launch);
  const fields = [
    ...Object.keys(axes).map((name) => `${name}: vec4u`),
    ...["first", ...bindings.map(([name]) => `${name}_offset`), ...Object.keys(counts)].map((name) => `${name}: u32`),
    ...Object.keys(factors).map((name) => `${name}: f32`),
  ];
  return [
    header,
    ...Object.entries(constants).map(([name, value]) => `const ${name} = ${value}${value === !!value ? "" : "u"};`),
    `struct Arguments { ${fields.join(", ")} }`,
    "@group(0) @binding(0) var<uniform> args: Arguments;",
    ...bindings.flatMap(([name, [access]], at) => {
      const [type, read, write] = accessors(name, access);
      return [
        `@group(0) @binding(${at + 1}) var<storage, ${name in writes ? "read_write" : "read"}> ${name}_data: array<${type}>;`,
        `fn has_${name}() -> bool { return args.${name}_offset != ${ABSENT}u; }`,
        read,
        name in writes ? write : "",
      ];
    }),
  ].join("\n");
}

const shaders = new Map<string, Shader>();

export function shaderOf(launch: Launch): Shader {
  const { files, header = "", constants } = launch;
  const key = `${files} ${Object.values(constants)} ${bindingsOf(launch).map(([, [access]]) => access)} ${header}`;
  const shader = shaders.get(key) ?? {
    key,
    constants: sourceOf(launch),
    files: ["tanh", ...["basics", ...files].map((file) => `tensor/${file}`)],
  };
  shaders.set(key, shader);
  return shader;
}

/** The words of `args`, for the workgroups from `first` on. `offsets` says where each binding starts in its buffer. */
export function writeArguments(
  { counts, factors = {}, axes = {} }: Launch,
  first: number,
  offsets: readonly [Access, number | undefined][],
  words: Uint32Array,
): void {
  const whole = [
    ...Object.values(axes).flatMap((list) => LANES.map((lane) => list[lane + list.length - 4] ?? 0)),
    first,
    ...offsets.map(([access, offset]) =>
      offset === undefined ? ABSENT : offset / (FOUR_WORDS.includes(access) ? 4 : 1),
    ),
    ...Object.values(counts),
  ];
  words.set(whole);
  new Float32Array(words.buffer, words.byteOffset + 4 * whole.length).set(Object.values(factors));
}
