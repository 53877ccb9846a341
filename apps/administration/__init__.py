"""The administrator's pages. They show no tax figures."""
