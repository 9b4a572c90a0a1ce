mock_provider "aws" {
  source = "./tests/mocks"
}

variables {
  functions_dir = "tests/functions"
}

run "missing_zips" {
  command = plan

  variables {
    functions_dir = "tests"
  }

  expect_failures = [aws_lambda_function.this]
}

run "slips" {
  command = plan

  variables {
    name               = "My_Search"
    searcher_slots     = 0
    memory_mb          = { merger = 2 }
    disk_mb            = 10241
    throttle           = { rate = 0 }
    jwt                = { issuer = "i", audience = "a", indexes = ["*"] }
    cors_origins       = ["app.example.com"]
    domain             = { name = "https://search.example.com", certificate_arn = "arn:aws:acm:eu-west-1:123456789012:certificate/1" }
    warm_schedule      = "rate(1 minutes)"
    tidy_schedule      = "15m"
    compact_schedule   = "cron(0 3 * * *)"
    log_retention_days = 0
    alarm_actions      = ["ops@example.com"]

    job_inputs          = ["s3://exports/*"]
    transform_functions = ["arn:aws:lambda:eu-west-1:123456789012:function:clean"]
  }

  expect_failures = [
    var.name,
    var.searcher_slots,
    var.memory_mb,
    var.disk_mb,
    var.throttle,
    var.jwt,
    var.cors_origins,
    var.domain,
    var.warm_schedule,
    var.tidy_schedule,
    var.compact_schedule,
    var.log_retention_days,
    var.alarm_actions,
    var.job_inputs,
    var.transform_functions,
  ]
}

run "days_that_eventbridge_refuses" {
  command = plan

  variables {
    tidy_schedule    = "cron(0 3 * * * *)"
    compact_schedule = "cron(0 3 1 * MON *)"
  }

  expect_failures = [var.tidy_schedule, var.compact_schedule]
}

run "build_outside_the_inputs" {
  command = plan

  variables {
    job_inputs      = ["s3://exports/people"]
    build_schedules = { daily = { when = "rate(1 day)", schema = "s3://exports/people/schema.yaml", docs = ["s3://exports/people-2"] } }
  }

  expect_failures = [var.build_schedules]
}

run "build_of_nothing" {
  command = plan

  variables {
    job_inputs      = ["s3://exports"]
    build_schedules = { daily = { when = "rate(1 day)", schema = "s3://exports/schema.yaml" } }
  }

  expect_failures = [var.build_schedules]
}

run "empty_list_of_indexes" {
  command = plan

  variables {
    jwt = { issuer = "i", audience = "a", jwks_url = "https://id.example.com/keys", viewer_claim = "sub", indexes = [] }
  }

  expect_failures = [var.jwt]
}

run "not_an_index_name" {
  command = plan

  variables {
    jwt = { issuer = "i", audience = "a", jwks_url = "https://id.example.com/keys", viewer_claim = "sub", indexes = ["people", "a/b"] }
  }

  expect_failures = [var.jwt]
}

run "keys_over_plain_http" {
  command = plan

  variables {
    jwt = { issuer = "i", audience = "a", jwks_url = "http://id.example.com/keys", viewer_claim = "sub", indexes = ["*"] }
  }

  expect_failures = [var.jwt]
}

run "wildcard_parameter" {
  command = plan

  variables {
    jwt = { issuer = "i", audience = "a", secret_parameter = "/*", indexes = ["*"] }
  }

  expect_failures = [var.jwt]
}

run "empty_audience" {
  command = plan

  variables {
    jwt = { issuer = "i", audience = "", secret_parameter = "/jwt", indexes = ["*"] }
  }

  expect_failures = [var.jwt]
}

run "no_indexes" {
  command = plan

  variables {
    jwt = { issuer = "i", audience = "a", secret_parameter = "/jwt" }
  }

  expect_failures = [var.jwt]
}

run "jwks_without_a_viewer_claim" {
  command = plan

  variables {
    jwt = { issuer = "i", audience = "a", jwks_url = "https://id.example.com/keys", indexes = ["*"] }
  }

  expect_failures = [var.jwt]
}
