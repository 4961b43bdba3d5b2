// Code that moves JavaScript values into cells and out again.
import { type Field, type Node, type NodeOf, type Struct, unitVectorsOf } from "../layout.ts";
import { block, type Lines, type Names, Place, when } from "./source.ts";

/** The variable or expression at which the message's cells start. */
export interface Scope {
  readonly at: string;
  readonly names: Names;
}

/** The expression that a value becomes in a single cell, or undefined if the node takes more than that. */
export function cellValue(node: Node, value: string, names: Names, fallback?: string): string | undefined {
  switch (node.type) {
    case "bool":
      return `${value} ? 1 : 0`;
    case "int":
      return `$.round($.saturate(${value}, ${node.min}, ${node.max}, ${fallback ?? node.origin}))`;
    case "scaled":
      return `$.saturate(${value}, ${node.min}, ${node.max}, ${fallback ?? node.origin})`;
    case "angle":
      return `$.wrapAngle(${value}, ${fallback ?? 0})`;
    case "float":
      return `$.toFloat($.saturate(${value}, -$.MAX_FLOAT, $.MAX_FLOAT, ${fallback ?? 0}))`;
    case "double":
      return `$.saturate(${value}, -$.MAX_DOUBLE, $.MAX_DOUBLE, ${fallback ?? 0})`;
    case "enum":
      return `$.enumIndex(${names.of(node.desc, "$values")}, ${value}, ${fallback ?? 0})`;
    default:
      return undefined;
  }
}

function storeList(node: NodeOf<"list">, place: Place, value: string, scope: Scope): Lines {
  const count = place.index;
  const body = [
    `if (${count} === ${node.maxCount}) throw $.tooMany("${node.fieldName}", ${node.maxCount});`,
    ...storeNode(node.element, place.element(node.element.cells), "$element", scope),
    `${count}++;`,
  ];
  const head = `for (const $element of $.elementsOf(${value}, ${node.maxCount}))`;
  const loop = when(`${value} !== undefined`, block(head, body));
  return [
    "{",
    ...[`let ${count} = 0;`, ...loop, `cells[${place.from(scope.at)}] = ${count};`].map((line) => `  ${line}`),
    "}",
  ];
}

/** `value` may be undefined, which stores the default. */
export function storeNode(node: Node, place: Place, value: string, scope: Scope): Lines {
  const at = place.from(scope.at);
  switch (node.type) {
    case "big":
      return [`$.storeBig(cells, ${at}, ${value}, ${node.min}n, ${node.max}n);`];
    case "string":
      return [`$.storeString(cells, ${at}, ${value}, ${node.maxBytes});`];
    case "bytes":
      return [`$.storeBytes(cells, ${at}, ${value}, ${node.maxBytes}, "${node.fieldName}");`];
    case "quaternion":
      return [`$.storeQuaternion(cells, ${at}, ${value});`];
    case "reference":
      return [`$.storeReference(cells, ${at}, ${value});`];
    case "struct":
      return [`${scope.names.of(node.struct.desc, "$store")}(cells, ${at}, ${value});`];
    case "optional":
      return [
        `cells[${at}] = ${value} === undefined ? 0 : 1;`,
        ...when(`${value} !== undefined`, storeNode(node.inner, place.plus(1), value, scope)),
      ];
    case "list":
      return storeList(node, place, value, scope);
    case "oneof":
      return [
        `cells[${at}] = 0;`,
        ...node.cases.flatMap((field, index) =>
          when(`${value}?.case === "${field.property}"`, [
            `cells[${at}] = ${index + 1};`,
            ...storeNode(field.node, place.plus(field.offset), `${value}.value`, scope),
          ]),
        ),
      ];
    default:
      return [`cells[${at}] = ${cellValue(node, value, scope.names)};`];
  }
}

/** `compound` may supply the expression for a nested message, a quaternion or a list. */
export function loadNode(
  node: Node,
  place: Place,
  scope: Scope,
  compound?: (node: Node, place: Place) => string | undefined,
): string {
  const supplied = compound?.(node, place);
  if (supplied) return supplied;
  const at = place.from(scope.at);
  const cell = `cells[${at}]!`;
  switch (node.type) {
    case "bool":
      return `${cell} === 1`;
    case "enum":
      return `${scope.names.of(node.desc, "$values")}[${cell}]!`;
    case "big":
      return `$.loadBig(cells, ${at}, ${node.min}n, ${node.max}n)`;
    case "string":
      return `$.loadString(cells, ${at})`;
    case "bytes":
      return `$.loadBytes(cells, ${at})`;
    case "quaternion":
      return `$.loadQuaternion(cells, ${at})`;
    case "reference":
      return `$.loadReference(cells, ${at}, host, ${scope.names.of(node.desc)})`;
    case "struct":
      return `${scope.names.of(node.struct.desc, "$load")}(cells, ${at}, host)`;
    case "optional":
      return `${cell} === 0 ? undefined : ${loadNode(node.inner, place.plus(1), scope, compound)}`;
    case "list":
      return `$.loadList(${cell}, (${place.index}) => ${loadNode(node.element, place.element(node.element.cells), scope)})`;
    case "oneof": {
      const cases = node.cases.map((field, index) => {
        const value = loadNode(field.node, place.plus(field.offset), scope, compound);
        return `${cell} === ${index + 1} ? { case: "${field.property}", value: ${value} } : `;
      });
      return `${cases.join("")}{ case: undefined }`;
    }
    default:
      return cell;
  }
}

/** Shortens each of the message's unit vectors to length 1, in its cells. */
export function limitVectors(vectors: readonly Field[][], place: Place): Lines {
  return vectors.flatMap((parts) => {
    const cells = parts.map((field) => `cells[${place.plus(field.offset).from("at")}]`);
    const scale = `const $scale = $.unitScale(${cells.map((cell) => `${cell}! ** 2`).join(" + ")});`;
    return ["{", ...[scale, ...cells.map((cell) => `${cell} = ${cell}! * $scale;`)].map((line) => `  ${line}`), "}"];
  });
}

export function storeFunction(struct: Struct, names: Names): Lines {
  const scope = { at: "at", names };
  const vectors = unitVectorsOf(struct);
  const cellOf = (field: Field): string => `cells[${Place.START.plus(field.offset).from("at")}]`;
  const body = struct.fields.flatMap((field) => {
    const value = `value?.${field.property}`;
    // A vector is shortened before its parts saturate, or (3, 4) would turn into a diagonal.
    if (field.unitVector) return [`${cellOf(field)} = $.saturate(${value}, -$.MAX_FLOAT, $.MAX_FLOAT, 0);`];
    if (!["optional", "list", "oneof"].includes(field.node.type)) {
      return storeNode(field.node, Place.START.plus(field.offset), value, scope);
    }
    const local = `$_${field.property}`;
    return [`const ${local} = ${value};`, ...storeNode(field.node, Place.START.plus(field.offset), local, scope)];
  });
  const saturate = vectors.flat().map((field) => `${cellOf(field)} = ${cellValue(field.node, cellOf(field), names)};`);
  const parameters = `cells: $.Cells, at: number, value: ${names.of(struct.desc, "$Init")} | undefined`;
  return block(`export function ${names.of(struct.desc, "$store")}(${parameters}): void`, [
    ...body,
    ...limitVectors(vectors, Place.START),
    ...saturate,
  ]);
}

export function loadFunction(struct: Struct, plainType: string, names: Names): Lines {
  const scope = { at: "at", names };
  const body = struct.fields.map((field) => {
    const place = Place.START.plus(field.offset);
    const target = `into.${field.property}`;
    if (field.node.type !== "struct") return `${target} = ${loadNode(field.node, place, scope)};`;
    return `${target} = ${names.of(field.node.struct.desc, "$load")}(cells, ${place.from("at")}, host, ${target});`;
  });
  const parameters = `cells: $.Cells, at: number, host: $.EntityHost, into: ${plainType} = {} as ${plainType}`;
  return block(`export function ${names.of(struct.desc, "$load")}(${parameters}): ${plainType}`, [
    ...body,
    "return into;",
  ]);
}
