# Apply this root from a release's archive, or with `make deploy` from a checkout.
# It keeps its state in this folder until you give it a backend.
terraform {
  required_version = ">= 1.9"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

# Credentials and the region come from the environment, as they do for tsute.
provider "aws" {
  default_tags {
    tags = { Application = "tsute" }
  }
}

# No variable is required. Set any in override.tf, as docs/guides/aws.md shows.
module "tsute" {
  source = "./.."
}
