// What becomes of images and of the objects around them: who can read them, who owns them, and when they go.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "#app/assets.ts";
import { replaceImage } from "#backends/pods/deployment.ts";
import { IMAGE_KEY_SECRET } from "#backends/pods/image-key.ts";
import { Autoscalers, inRole, Jobs, TENANT } from "#backends/pods/kinds.ts";
import { LOGIN_KEY, PULL_SECRET, provideLogin } from "#backends/pods/logins.ts";
import { Registry } from "#backends/pods/registry.ts";
import { confinedContainer, confinedPod } from "#backends/pods/templates.ts";
import { listVersions, updateRecord } from "#backends/pods/version-config-map.ts";
import { ConfigMaps, Deployments, Ingresses, Secrets, Services } from "#store/core-kinds.ts";
import { Pods } from "#store/pods.ts";
import { scratchDirectory } from "#test/files.ts";
import { keepCalling, type Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { change } from "../../shipping/versions.suite.ts";
import { kubectl, untilSuccess } from "../harness/kubectl.ts";
import { run } from "../harness/programs.ts";
import { clusterStore, listed, namesOf } from "./api.ts";
import { injectFault } from "./faults.ts";
import {
  crane,
  craneWith,
  PRIVATE_REGISTRY,
  passwords,
  publishPlainImage,
  standInForDockerHub,
} from "./images.ts";
import { type Installation, logsOf } from "./installation.ts";

const PATIENCE_MS = 600_000;
const SECRET_TEXT = "this-tenants-own-text";

const registry = new Registry({
  registry: PRIVATE_REGISTRY,
  isRegistryInsecure: true,
  pushLogin: { username: "push", password: passwords.push },
});

const repositoryOf = ({ namespace }: Tenant) => `${PRIVATE_REGISTRY}/${namespace}`;
const tagsOf = (tenant: Tenant) => registry.tagsOf(repositoryOf(tenant));
const hasImages = (tenant: Tenant, count: number) =>
  untilSuccess(async () => expect(await tagsOf(tenant)).toHaveLength(count));

async function versionsOf({ namespace }: Tenant, name: string) {
  const versions = await listVersions(await clusterStore(), namespace, { namespace, name });
  return versions.sort((a, b) => a.number - b.number);
}

async function secretOf(tenant: Tenant, name: string, key: string) {
  return atob((await (await clusterStore()).get(Secrets, tenant.key(name))).data[key]);
}

/** Gives a version an image that no build of this cluster made, as a restore or an upgrade does. */
async function giveImage(version, changes: object) {
  const store = await clusterStore();
  await updateRecord(store, version, changes);
  await replaceImage(store, { ...version, ...changes });
}

/** Each object's kind, and its owner's. */
async function ownersIn({ namespace }: Tenant) {
  const lists = await Promise.all(
    [Deployments, Services, Autoscalers, ConfigMaps, Secrets, Jobs].map((kind) => listed(kind, namespace)),
  );
  const own = lists
    .flat()
    .filter(({ metadata }) => !/^(kube-root|sless-platform-(pull|image-key))/.test(metadata.name));
  const pairs = own.map(
    ({ kind, metadata }) => `${kind} < ${metadata.ownerReferences?.map((it) => it.kind)}`,
  );
  return [...new Set(pairs)].sort();
}

export function imagesSuite(installation: () => Installation) {
  const signUp = async () => V1.of(await installation().newTenant());

  test(
    "the login in a tenant's namespace gets nothing of its neighbour's code, and its key opens only its own",
    async () => {
      const [owner, neighbour] = await Promise.all([signUp(), signUp()]);
      const code = handling(JSON.stringify(SECRET_TEXT));
      // The layer's folder is the one thing that a build shares with the container that has the push login.
      const build_command = "ln -s /login/config.json /var/sless/login";
      const [{ image_ref: image }, other] = await Promise.all([
        owner.apply("/functions/f", { runtime: "nodejs", build_command }, code),
        neighbour.apply("/functions/f", { runtime: "nodejs" }, code),
      ]);
      expect(
        await registry.pin(`${repositoryOf(owner.tenant)}@${other.image_ref.split("@")[1]}`),
      ).toBeUndefined();

      const login = await secretOf(neighbour.tenant, PULL_SECRET, LOGIN_KEY);
      const { layers } = JSON.parse(await craneWith(login, "manifest", image));
      const folder = scratchDirectory({ "config.json": login });
      const blob = `${repositoryOf(owner.tenant)}@${layers.at(-1).digest}`;
      await run([
        "sh",
        "-c",
        `cd ${folder} && DOCKER_CONFIG=. crane blob --insecure ${blob} | gunzip | tee layer.tar | tar -x`,
      ]);
      const layer = readFileSync(join(folder, "layer.tar"), "latin1");
      for (const text of [SECRET_TEXT, "handler.js", "auths"]) expect(layer).not.toContain(text);

      const openedBy = async ({ tenant }: V1) => {
        const key = await secretOf(tenant, IMAGE_KEY_SECRET, "key");
        const file = join(folder, "var/sless/code.enc");
        return run(
          ["openssl", "enc", "-d", "-aes-256-ctr", "-pbkdf2", "-iter", "1", "-pass", "stdin", "-in", file],
          key,
        );
      };
      expect(await openedBy(neighbour)).not.toContain(SECRET_TEXT);
      expect(await openedBy(owner)).toContain(SECRET_TEXT);
      for (const name of [PULL_SECRET, IMAGE_KEY_SECRET])
        expect(await owner.tenant.store.get(Secrets, owner.tenant.key(name))).toBeUndefined();
      expect(await listed(Secrets, "sless-builds", { [TENANT]: owner.tenant.namespace })).toEqual([]);

      // A registry that refuses deletes is warned of once, and the tenant goes all the same.
      let refusals = 0;
      const refusing = injectFault(neighbour.tenant.namespace, ({ method, url }) =>
        method === "DELETE" && url.startsWith("/v2/") && ++refusals ? 405 : undefined,
      );
      await Promise.all([
        neighbour.send("DELETE /functions/f"),
        kubectl("delete", "namespace", owner.tenant.namespace, "--wait=false"),
      ]);
      await untilSuccess(async () => expect(refusals).toBeGreaterThan(0));
      const remove = ["sless", "tenants", "delete", neighbour.tenant.namespace, "--yes"];
      await kubectl("--namespace=sless", "exec", "deployment/sless-server", "--", ...remove);
      const before = refusals;
      await untilSuccess(async () => expect(refusals).toBeGreaterThan(before));
      refusing[Symbol.dispose]();
      expect(await logsOf("operator", "refuses to delete")).toMatchObject([{ status: 405 }]);

      await hasImages(owner.tenant, 0);
      await untilSuccess(async () => {
        expect(await installation().leftovers(owner.tenant)).toEqual([]);
        expect(await namesOf([ConfigMaps], "sless-builds", { [TENANT]: owner.tenant.namespace })).toEqual([]);
      });
    },
    PATIENCE_MS,
  );

  test("the kubelet finds the login that is written for Docker Hub", async () => {
    const { tenant } = await signUp();
    const store = await clusterStore();
    standInForDockerHub();
    await provideLogin(store, tenant.key(PULL_SECRET), "docker.io/sless", {
      username: "pull",
      password: passwords.pull,
    });
    const image = `docker.io/sless/base-nodejs:${VERSION}`;
    const container = {
      ...confinedContainer,
      name: "c",
      image,
      imagePullPolicy: "Always",
      command: ["true"],
    };
    await store.create(Pods, {
      metadata: tenant.key("p"),
      spec: { ...confinedPod, restartPolicy: "Never", containers: [container] },
    });
    await untilSuccess(async () =>
      expect((await store.get(Pods, tenant.key("p"))).status).toMatchObject({ phase: "Succeeded" }),
    );
  });

  test(
    "an image of release 0.1.20 that others can pull is replaced with no failed call, and then removed",
    async () => {
      const v1 = await signUp();
      const { tenant } = v1;
      await v1.apply("/services/s", { runtime: "nodejs" }, handling('"built again"'));
      const [version] = await versionsOf(tenant, "s");
      const plain = await publishPlainImage(`${repositoryOf(tenant)}:released`, handling('"released"'));
      await giveImage(version, { image: plain, recipe: undefined });
      await untilSuccess(async () => expect(await tenant.text("/s")).toBe('"released"'));
      // Nobody can pull it yet, so it stays, while the image that was built goes.
      await hasImages(tenant, 1);
      expect(await versionsOf(tenant, "s")).toMatchObject([{ image: plain }]);

      using _public = injectFault(`/v2/sless/${tenant.namespace}/manifests/`, ({ headers }) => {
        headers.authorization ??= `Basic ${btoa(`pull:${passwords.pull}`)}`;
      });
      const open = await publishPlainImage(`${repositoryOf(tenant)}:open`, handling('"released" + ""'));
      const stop = keepCalling(() => Bun.sleep(100).then(() => tenant.call("/s")), 1);
      await giveImage(version, { image: open, recipe: undefined });
      await crane("tag", open, "0".repeat(32));
      await untilSuccess(async () => expect(await tenant.text("/s")).toBe('"built again"'));
      await untilSuccess(async () => expect(await registry.pin(open)).toBeUndefined());
      expect((await stop()).sort()).toEqual(['200 "built again"', '200 "released"']);
      expect(await registry.pin(plain)).toBe(plain);
      await v1.send("DELETE /services/s");
    },
    PATIENCE_MS,
  );

  test(
    "a kept version is built again if its image is missing or its key is lost, and twins keep the image that they share",
    async () => {
      const { tenant } = await signUp();
      const code = (word: string) => `module.exports = () => "${word}";`;
      await change(tenant, "POST /functions", { name: "f", language: "nodejs", code: code("one") });
      await change(tenant, "POST /functions", { name: "twin", language: "nodejs", code: code("one") });
      await change(tenant, "PUT /functions/f/code", { code: code("two") });
      await tenant.api("DELETE /functions/f");
      await hasImages(tenant, 1);
      const [first] = await versionsOf(tenant, "twin");
      expect(await registry.pin(first.image)).toBe(first.image);

      await change(tenant, "PATCH /functions/twin", { env: { A: "1" } });
      await crane("delete", first.image);
      await change(tenant, "POST /functions/twin/rollback", {});
      const [rebuilt] = await versionsOf(tenant, "twin");
      expect(await registry.pin(rebuilt.image)).not.toBeUndefined();
      expect(await tenant.text("/twin")).toBe("one");

      const store = await clusterStore();
      await store.delete(Secrets, tenant.key(IMAGE_KEY_SECRET));
      for (const { metadata } of await listed(Pods, tenant.namespace, inRole("serve")))
        await store.delete(Pods, metadata);
      await untilSuccess(async () => {
        expect(await tenant.text("/twin")).toBe("one");
        expect((await versionsOf(tenant, "twin"))[0].recipe.keyId).not.toBe(first.recipe.keyId);
      });
    },
    PATIENCE_MS,
  );

  test(
    "deleting a function's owner with kubectl leaves nothing, in the cluster, the bucket or the registry",
    async () => {
      const v1 = await signUp();
      const { tenant } = v1;
      const inTenant = (...args: string[]) => kubectl("--namespace", tenant.namespace, ...args);
      const code = handling("1");
      await v1.apply("/services/s", { runtime: "nodejs", replicas: 2, secret_env_vars: { A: "1" } }, code);
      await v1.apply("/jobs/j", { function_ref: "s", run_id: 1 });
      await untilSuccess(async () =>
        expect(await ownersIn(tenant)).toEqual([
          "ConfigMap < Service",
          "Deployment < Service",
          "HorizontalPodAutoscaler < Service",
          "Job < FunctionJob",
          "Secret < ConfigMap",
          "Secret < Service",
          "Service < Service",
        ]),
      );
      expect(await listed(Ingresses, "sless", { [TENANT]: tenant.namespace })).toMatchObject([
        { metadata: { ownerReferences: [{ kind: "Namespace" }] } },
      ]);
      await change(tenant, "POST /functions", {
        name: "f",
        language: "nodejs",
        code: "module.exports = () => 1;",
        max_scale: 2,
      });

      // A declared function outlives its Deployment.
      await inTenant("delete", "deployment", "fn-s");
      await untilSuccess(async () => expect(await tenant.text("/s")).toBe("1"));
      await untilSuccess(async () => expect(await ownersIn(tenant)).toContain("ConfigMap < Deployment"));

      await inTenant("delete", "deployment/fn-f", "functionjobs.sless.io/j", "services.sless.io/s");
      await untilSuccess(async () => expect(await installation().leftovers(tenant)).toEqual([]));
      await hasImages(tenant, 0);
    },
    PATIENCE_MS,
  );
}
