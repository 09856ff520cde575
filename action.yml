name: goldpin
description: Check, plan and release Kubernetes configuration, and open follow-up pull requests where it is pinned.
branding: {icon: anchor, color: yellow}

inputs:
  command:
    description: The command to run. If empty, the event decides.
  args:
    description: The command's arguments, one a line, such as targets, or OLD and NEW.
  working-directory:
    description: The folder to run in.
  token:
    description: The token for this repository.
    default: ${{ github.token }}
  downstream-token:
    description: The token for consumers, if it differs.
  app-id:
    description: The ID of a GitHub App to use for consumers, and for this repository if it is installed here.
  app-private-key:
    description: That App's private key.
  config:
    description: The config file, if not `goldpin.yaml`.
  format:
    description: The log's format, `text`, `json` or `markdown`.
  dry-run:
    description: If `true`, show what would be written and write nothing.
  forge:
    description: "`gitea` for Gitea or Forgejo."
  component:
    description: The components to cover, one a line.
  changed:
    description: If `true`, cover only the components that changed since the base.
  shard:
    description: This job's part of a matrix, as `I/N`.
  out:
    description: The folder that `render` writes to.
  base:
    description: Compare with where the branch left this ref.
  fail-on:
    description: Fail on an error finding, or if a change has this action or a worse one. `error` is for errors alone.
  check-version:
    description: If `true`, fail when the version in the tree is lower than the change needs.
  consumers:
    description: With `plan`, if `true`, also say what the next version would do to each consumer.
  to:
    description: The version to release, or to move pins to.
  verbose:
    description: If `true`, print each change of each target, with nothing folded.
  fetch:
    description: "With `init`: if `true`, fetch charts while looking, and write `fetch: true` into the config."
  allow-lower:
    description: If `true`, accept a version lower than the change needs.
  sha:
    description: The commit to write into commit pins.
  local:
    description: A folder to take as the only consumer, which `bump` edits in place.
  only:
    description: The only consumers to cover, one a line.
  prune:
    description: Former consumers whose follow-up is to be closed, one a line.
  max-wait:
    description: The longest to wait for rate limits, such as `10m`.
  commit:
    description: If `true`, `update` commits the goldens to the pull request's branch.

outputs:
  hashes:
    description: Each target's hash, as a JSON object.
    value: ${{ steps.goldpin.outputs.hashes }}
  changed:
    description: "`true` if the command found or made a change; for `plan`, if a release is due."
    value: ${{ steps.goldpin.outputs.changed }}
  pull-requests:
    description: The open pull requests, as a JSON array of objects with `repository`, `number`, `url` and `outcome`.
    value: ${{ steps.goldpin.outputs.pull-requests }}
  version:
    description: The version that was planned, released or followed up. With several components, `release` separates theirs by spaces, and other commands give none.
    value: ${{ steps.goldpin.outputs.version }}
  bump:
    description: The least bump that the impact needs, `none`, `patch`, `minor` or `major`.
    value: ${{ steps.goldpin.outputs.bump }}
  released:
    description: "`true` if this run tagged or made a release."
    value: ${{ steps.goldpin.outputs.released }}
  tag:
    description: That release's tag, or with components their tags, separated by spaces.
    value: ${{ steps.goldpin.outputs.tag }}

runs:
  using: composite
  steps:
    # A step of its own, so that neither the download nor a build is handed a token.
    - id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - id: goldpin
      shell: bash
      run: |
        "$GOLDPIN_BINARY" action
      env:
        GOLDPIN_BINARY: ${{ steps.install.outputs.binary }}
        GOLDPIN_TOKEN_IS_JOB_TOKEN: ${{ inputs.token == github.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_DOWNSTREAM_TOKEN: ${{ inputs.downstream-token }}
        INPUT_APP_ID: ${{ inputs.app-id }}
        INPUT_APP_PRIVATE_KEY: ${{ inputs.app-private-key }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_FORGE: ${{ inputs.forge }}
        INPUT_COMPONENT: ${{ inputs.component }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CHECK_VERSION: ${{ inputs.check-version }}
        INPUT_CONSUMERS: ${{ inputs.consumers }}
        INPUT_TO: ${{ inputs.to }}
        INPUT_VERBOSE: ${{ inputs.verbose }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_ALLOW_LOWER: ${{ inputs.allow-lower }}
        INPUT_SHA: ${{ inputs.sha }}
        INPUT_LOCAL: ${{ inputs.local }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_PRUNE: ${{ inputs.prune }}
        INPUT_MAX_WAIT: ${{ inputs.max-wait }}
        INPUT_COMMIT: ${{ inputs.commit }}
