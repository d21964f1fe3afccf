// Writes ground.glb, and compresses it and figure.gltf with the reference encoders. To run it in this folder:
//
//     npm install --no-save gltfpack@1.3.0 draco3dgltf@1.5.9 @gltf-transform/{core,extensions,functions}
//     node make.mjs
import { execFileSync } from 'node:child_process';
import { Document, NodeIO } from '@gltf-transform/core';
import { KHRDracoMeshCompression } from '@gltf-transform/extensions';
import { draco } from '@gltf-transform/functions';
import draco3d from 'draco3dgltf';

// Draco uses its valence coder only for a mesh of at least 1,000 triangles.
const SIDE = 24;
const positions = [];
const indices = [];
for (let z = 0; z < SIDE; z++) {
  for (let x = 0; x < SIDE; x++) {
    positions.push(x, ((x * x + 3 * z) % 7) / 10, z);
    const at = z * SIDE + x;
    if (x > 0 && z > 0) indices.push(at, at - SIDE, at - 1, at - 1, at - SIDE, at - SIDE - 1);
  }
}
const ground = new Document();
const buffer = ground.createBuffer();
const accessor = (type, array) => ground.createAccessor().setType(type).setArray(array).setBuffer(buffer);
const primitive = ground.createPrimitive()
  .setAttribute('POSITION', accessor('VEC3', new Float32Array(positions)))
  .setIndices(accessor('SCALAR', new Uint16Array(indices)));
ground.createScene().addChild(ground.createNode('Ground').setMesh(ground.createMesh().addPrimitive(primitive)));

const io = new NodeIO()
  .registerExtensions([KHRDracoMeshCompression])
  .registerDependencies({ 'draco3d.encoder': await draco3d.createEncoderModule() });
await io.write('ground.glb', ground);

for (const [from, to, options] of [
  ['ground.glb', 'ground_draco.glb', {}],
  ['ground.glb', 'ground_draco_valence.glb', { encodeSpeed: 0, decodeSpeed: 0 }],
  ['ground.glb', 'ground_draco_sequential.glb', { method: 'sequential' }],
  ['figure.gltf', 'figure_draco.glb', {}],
]) {
  await io.write(to, await (await io.read(from)).transform(draco(options)));
}
for (const [from, to, ...flags] of [
  ['ground.glb', 'ground_meshopt_ext.glb', '-c'],
  ['ground.glb', 'ground_meshopt_khr.glb', '-cz', '-ce', 'khr', '-vpf'],
  ['figure.gltf', 'figure_meshopt.glb', '-cc', '-kn'],
]) {
  execFileSync('npx', ['gltfpack', '-i', from, '-o', to, ...flags], { stdio: 'inherit' });
}
