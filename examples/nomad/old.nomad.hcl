job "shop" {
  group "web" {
    count = 2

    network {
      port "http" {}
    }

    task "app" {
      driver = "docker"
      config {
        image = "example.com/shop:1.0"
      }
    }
  }

  group "mail" {
    task "mail" {
      driver = "docker"
      config {
        image = "example.com/mail:1.0"
      }
    }
  }
}
