// The classes through which a game reads and writes an entity. Each accessor is literal source: shared
// or computed accessors are more than ten times slower in Bun's JIT.
import type { Field, Node, NodeOf, Struct } from "../layout.ts";
import { block, type Lines, type Names, Place } from "./source.ts";
import { fieldComment, listParameters, typeOf } from "./types.ts";
import { cellValue, loadNode, storeNode } from "./values.ts";

function viewClassOf(node: Node, names: Names): string | undefined {
  if (node.type === "quaternion") return "$.QuaternionView";
  return node.type === "struct" ? names.of(node.struct.desc, "$View") : undefined;
}

function listLayout(name: string, node: NodeOf<"list">, names: Names): Lines {
  const scope = { at: "at", names };
  const viewClass = viewClassOf(node.element, names);
  const members = [
    `fieldName: "${node.fieldName}",`,
    `maxCount: ${node.maxCount},`,
    `cellsPerElement: ${node.element.cells},`,
    ...(viewClass ? [`view: (root, offset) => new ${viewClass}(root, offset),`] : []),
    `load: (cells, at, host) => ${loadNode(node.element, Place.START, scope)},`,
    ...block("store(cells, at, value)", storeNode(node.element, Place.START, "value", scope), "},"),
  ];
  return block(`const ${name}: $.ListLayout<${listParameters(node.element, names)}> =`, members, "};");
}

/** Writes one class: an entity's handle, or the view of a message nested in an entity. */
export class HandleWriter {
  readonly #struct: Struct;
  readonly #names: Names;
  readonly #isEntity: boolean;
  readonly #root: string;
  readonly #cachedViews: Lines = [];
  readonly #listLayouts: Lines = [];

  constructor(struct: Struct, isEntity: boolean, names: Names) {
    this.#struct = struct;
    this.#names = names;
    this.#isEntity = isEntity;
    this.#root = isEntity ? "this" : "this.$root";
  }

  write(plainType: string): Lines {
    const nameWith = (suffix: string): string => this.#names.of(this.#struct.desc, suffix);
    const accessors = this.#struct.fields.flatMap((field) => [
      ...fieldComment(field),
      ...this.#getter(field),
      ...this.#setter(field),
    ]);
    const copy = block(`$copy(): ${plainType}`, [
      `return ${nameWith("$load")}(${this.#root}.$cells, this.$at, ${this.#root}.$host);`,
    ]);
    // The brand keeps two entity types with the same fields apart.
    const brand = this.#isEntity ? [`declare private readonly $brand: never;`] : [];
    const head = this.#isEntity ? `${nameWith("$Handle")} extends $.Entity` : `${nameWith("$View")} extends $.View`;
    return [
      ...this.#listLayouts,
      ...block(`export class ${head}`, [...brand, ...this.#cachedViews, ...accessors, ...copy]),
    ];
  }

  #offset(place: Place): string {
    return place.from(this.#isEntity ? "0" : "this.$offset");
  }

  /** Views are made on first use and kept, so that reading a nested field allocates nothing. */
  #cachedView(node: Node, place: Place): string | undefined {
    const slot = `view${this.#cachedViews.length}`;
    const where = `${this.#root}, ${this.#offset(place)}`;
    let construct = viewClassOf(node, this.#names)?.concat(`(${where})`);
    if (node.type === "list") {
      const layoutName = this.#names.of(this.#struct.desc, `$${slot}`);
      this.#listLayouts.push(...listLayout(layoutName, node, this.#names));
      construct = `$.List(${where}, ${layoutName})`;
    }
    if (!construct) return undefined;
    this.#cachedViews.push(`#${slot}: ${typeOf(node, "view", this.#names)} | undefined;`);
    return `(this.#${slot} ??= new ${construct})`;
  }

  #getter(field: Field): Lines {
    const scope = { at: "this.$at", names: this.#names };
    const value = loadNode(field.node, Place.START.plus(field.offset), scope, (node, place) =>
      this.#cachedView(node, place),
    )
      .replace(/(?<![\w$"])cells(?=[[,])/g, () => `${this.#root}.$cells`)
      .replaceAll(", host, ", () => `, ${this.#root}.$host, `);
    return block(`get ${field.property}(): ${typeOf(field.node, "view", this.#names)}`, [`return ${value};`]);
  }

  #setter({ node, offset, property }: Field): Lines {
    const place = Place.START.plus(offset);
    const cell = `cells[${place.from("this.$at")}]`;
    // The fallback is the old value: writing NaN changes nothing.
    const single = cellValue(node, "value", this.#names, `${cell}!`);
    const body = single
      ? [`const cells = ${this.#root}.$edit();`, `${cell} = ${single};`]
      : [
          `const cells = $.stagingCells(${node.cells});`,
          ...storeNode(node, Place.START, "value", { at: "0", names: this.#names }),
          `${this.#root}.$commit(${this.#offset(place)}, ${node.cells});`,
        ];
    return block(`set ${property}(value: ${typeOf(node, "init", this.#names)})`, body);
  }
}
