locals {
  machine = "${var.name}-jobs"
  # Spelled out, because the machine waits for the policy that names it.
  machine_arn    = "arn:${local.partition}:states:${local.region}:${local.account}:stateMachine:${local.machine}"
  executions_arn = "arn:${local.partition}:states:${local.region}:${local.account}:execution:${local.machine}"

  # As bucket/folder/, or bucket/.
  inputs = [for input in var.job_inputs : "${trim(trimprefix(input, "s3://"), "/")}/"]
}

# A Distributed Map needs a Standard machine, which is the default. The states set no
# timeouts, since Lambda ends each call.
resource "aws_sfn_state_machine" "jobs" {
  name       = local.machine
  role_arn   = aws_iam_role.this["machine"].arn
  definition = templatefile("${path.module}/jobs.asl.json", { function = aws_lambda_function.this[local.jobs].arn })

  depends_on = [aws_iam_role_policy.this]
}

# With this, `--on aws` needs nothing but the store.
resource "aws_s3_object" "deployment" {
  bucket       = aws_s3_bucket.store.id
  key          = "_deployment.json"
  content_type = "application/json"
  content = jsonencode({
    version       = 1
    store         = local.store
    state_machine = aws_sfn_state_machine.jobs.arn
    inputs        = var.job_inputs
    transforms    = var.transform_functions
  })

  # An object holds ten tags at most, and the provider may have more.
  override_provider {
    default_tags {
      tags = {}
    }
  }
}

resource "aws_cloudwatch_event_rule" "build" {
  for_each = var.build_schedules

  name                = "${var.name}-build-${each.key}"
  schedule_expression = each.value.when
}

resource "aws_cloudwatch_event_target" "build" {
  for_each = var.build_schedules

  rule     = aws_cloudwatch_event_rule.build[each.key].name
  arn      = aws_sfn_state_machine.jobs.arn
  role_arn = aws_iam_role.this["schedule"].arn
  input    = jsonencode({ build = { for option, value in each.value : option => value if option != "when" && value != null } })
}
