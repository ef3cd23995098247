# A GitHub Actions workflow for a project with GPU kernels: copy it to .github/workflows/.
# It compiles the kernels of a pull request and of its base, posts how their final code differs, and fails if the
# modelled cycles grow by more than 1% in all, or if a kernel takes 5% longer, spills more or loses a wave.
# It expects gcnopt among the project's npm dependencies.
name: GPU code report

on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  KERNELS: kernels # a folder of .ll or .bc files
  CPU: gfx1100

jobs:
  report:
    runs-on: ubuntu-latest
    container: node:22-bookworm
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends llvm-22 llvm-22-dev
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
          persist-credentials: false
      - run: npm ci
      - id: report
        run: npx --no -- gcnopt report ".base/$KERNELS" "$KERNELS" --target "$CPU" --threshold cycles=1 --kernel-threshold cycles=5,vgprSpills=0,occupancy=0 -o report.md
      - if: ${{ !cancelled() && hashFiles('report.md') != '' }}
        run: cat report.md >> "$GITHUB_STEP_SUMMARY"
      # A pull request from a fork has a read-only token, and gets only the summary above.
      - if: ${{ !cancelled() && hashFiles('report.md') != '' && !github.event.pull_request.head.repo.fork }}
        uses: actions/github-script@v7
        with:
          script: |
            const mark = '<!-- gcnopt report -->';
            const body = `${mark}\n${require('fs').readFileSync('report.md', 'utf8').slice(0, 65000)}`;
            const issue = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(github.rest.issues.listComments, issue);
            const earlier = comments.find((each) => each.user.type === 'Bot' && each.body.startsWith(mark));
            if (earlier) await github.rest.issues.updateComment({ ...context.repo, comment_id: earlier.id, body });
            else await github.rest.issues.createComment({ ...issue, body });
